import pytest

from moluch_crawler.files.folder import DataFolder
from tests.reparse.archives import Archive


@pytest.fixture
def archive(tmp_path, database_address):
    return Archive(DataFolder.at(tmp_path, database_address))
