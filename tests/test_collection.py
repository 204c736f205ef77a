import re
import subprocess
import sys

import pytest

from moluch_crawler import open_collection
from moluch_crawler.errors import MoluchError
from moluch_crawler.store.articles import Articles
from moluch_crawler.store.lock import open_for_writing
from moluch_crawler.utils.files import DataFolder
from tests.support.collections import article, numbers, save, store
from tests.support.shared import ROOT

ARTICLES = [
    article(1, "Берёзовые рощи", authors=["Ёлкина Анна"], year=2016, section="Биология", keywords=["лес"]),
    article(2, "Мосты", authors=["Дубов Олег"], year=2018, section="Техника"),
]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    store(tmp_path / "data" / "moluch.sqlite", ARTICLES)
    return tmp_path / "data"


def test_importing_the_package_imports_nothing_heavy():
    code = "import sys, moluch_crawler; print({'scrapy', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_environment_names_the_collection_unless_the_caller_does(data, tmp_path, monkeypatch):
    def size(*location):
        with open_collection(*location) as collection:
            return len(collection)

    assert size() == 2
    monkeypatch.setenv("MOLUCH_DATA_DIR", "elsewhere")
    with pytest.raises(MoluchError, match=r"no collection at .*elsewhere"):
        size()
    monkeypatch.setenv("MOLUCH_DATABASE", store(tmp_path / "one.sqlite", ARTICLES[:1]))
    assert [size(), size(data), size("data/moluch.sqlite")] == [1, 2, 2]
    assert not (tmp_path / "elsewhere").exists()


def test_it_reads_while_a_crawl_writes(tmp_path, database_address):
    store(database_address, ARTICLES)
    with (
        open_for_writing(DataFolder.at(tmp_path, database_address)) as database,
        open_collection(database_address) as collection,
    ):
        with database.transaction():
            save(Articles(database), article(3, "Мосты"))
            assert list(collection) == ARTICLES
            assert collection.status().articles == 2
        assert sorted(numbers(collection.search("мост"))) == [2, 3]


def test_the_examples_in_the_docs_run(data, capsys):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "search.md").read_text("utf-8"), re.DOTALL)
    names = {}
    for example in examples:
        exec(example, names)
    assert "2016 Берёзовые рощи" in capsys.readouterr().out
    assert names["frame"]["authors"].tolist() == [["Ёлкина Анна"], ["Дубов Олег"]]
    assert names["keywords"].to_dict() == {"лес": 1}
    assert names["titles"].shape == (2, 2)
