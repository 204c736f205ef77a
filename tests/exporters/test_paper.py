import json
import re

import pytest

from moluch_crawler.errors import MoluchError
from moluch_crawler.exporters.export import write_folder
from tests.exporters.samples import article, web_article


def test_files_are_named_as_in_the_paper_and_others_stay(tmp_path):
    (tmp_path / "notes.txt").write_bytes(b"mine")
    records = [article(1), article(year=None, url="http://localhost:8/archive/7/2")]
    assert write_folder(tmp_path, [article(1, title="Старое")]) == 1
    assert write_folder(tmp_path, records) == 2
    names = ["2016_archive_120_1_.txt", "undated_archive_7_2_.txt"]
    assert {path.name for path in tmp_path.iterdir()} == {*names, "notes.txt"}
    assert [json.loads((tmp_path / name).read_bytes()) for name in names] == records


def test_any_address_gets_a_safe_name_of_its_own(tmp_path):
    paths = ["a", "A", "a", "../../x", "con", "я" * 500, "я" * 501, '%00\\:*?"<>|', "archive/1/2"]
    urls = [f"http://localhost/{path}" for path in paths] + ["http://[", ""]
    write_folder(tmp_path / "out", [web_article(url=url) for url in urls])
    files = list((tmp_path / "out").iterdir())
    assert sorted(json.loads(file.read_bytes())["url"] for file in files) == sorted(urls)
    assert all(re.fullmatch(r"[a-z0-9_-]{1,110}\.txt", file.name) for file in files)


def test_a_file_in_place_of_the_folder_is_explained(tmp_path):
    (tmp_path / "out").write_bytes(b"mine")
    with pytest.raises(MoluchError, match="is a file, not a folder"):
        write_folder(tmp_path / "out", [article()])
