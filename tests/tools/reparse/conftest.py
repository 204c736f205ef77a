import pytest

from moluch_crawler.utils.files import DataFolder
from tests.tools.reparse.archives import Archive


@pytest.fixture
def archive(tmp_path, database_address):
    return Archive(DataFolder.at(tmp_path, database_address))
