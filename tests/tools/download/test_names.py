"""A file's name is safe on every system, and never two papers'."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moluch_crawler.errors import MoluchError
from moluch_crawler.tools.download import opened_folder, plain_name
from tests.support.collections import article

DUBOVA = {"authors": ["Дубова Анна Петровна", "Ёлкин Иван Ильич"], "year": 2020}


@pytest.mark.parametrize(
    ("title", "fields", "name"),
    [
        ("Рост сосны", DUBOVA, "Дубова 2020 Рост сосны"),
        ('Ввод/вывод: "что" дальше?', DUBOVA, "Дубова 2020 Ввод вывод что дальше"),
        ("Чаи\u0306\u202e\nи мёд...", {"year": 2020}, "2020 Чай и мёд"),
        ("слово " * 99, DUBOVA, "Дубова 2020" + " слово" * 14),
        ("../../etc", {}, "etc"),
        ("CON", {}, "CON_"),
        ("???", {}, "article"),
    ],
)
def test_author_year_and_title(title, fields, name):
    assert plain_name(article(1, title, **fields)) == name


@given(st.text() | st.text("森😀. -:/\\nulNUL\ud83d", max_size=300))
def test_any_title_gives_a_name_that_windows_and_macos_take(title):
    name = plain_name(article(1) | {"title": title})
    assert 0 < len(name.encode()) <= 201
    assert not re.search(r'[<>:"/\\|?*\x00-\x1f]|^[. -]|[. ]$|^nul($|\.)', name, re.IGNORECASE)


def test_a_name_stays_with_its_paper_whatever_is_chosen_later(tmp_path):
    first, second, third = article(1, "Рост"), article(2, "РОСТ"), article(3, "Заметки")
    (tmp_path / "заметки.txt").write_bytes(b"the user's own")
    with opened_folder(tmp_path) as folder:
        assert folder.name_for(first) == "Рост"
        folder.write_names()
    with opened_folder(tmp_path) as folder:
        assert re.fullmatch(r"РОСТ \(\w{10}\)", folder.name_for(second))
        assert re.fullmatch(r"Заметки \(\w{10}\)", folder.name_for(third))
        assert folder.name_for(first | {"title": "Рост, исправленный"}) == "Рост"


@pytest.mark.parametrize("content", ["{", "[]", '{"a": 1}', '{"a": "../b"}'])
def test_a_damaged_list_of_names_is_refused(tmp_path, content):
    (tmp_path / ".names.json").write_text(content, encoding="utf-8")
    with pytest.raises(MoluchError, match="is damaged"), opened_folder(tmp_path):
        pass


def test_two_downloads_do_not_share_a_folder(tmp_path):
    with (
        opened_folder(tmp_path),
        pytest.raises(MoluchError, match="Another download"),
        opened_folder(tmp_path),
    ):
        pass
    assert list(tmp_path.iterdir()) == []
