import pytest

from moluch_crawler.store.database import Database


@pytest.fixture
def database(database_address):
    with Database(database_address, create=True) as opened:
        yield opened
