"""Follows the Russian README to a bibliography. `tools/browse/test_page.py` tests the adding of journals."""

import io
import re
import shlex

import docx

from moluch_crawler.tools.browse.messages import MESSAGES
from tests.support.shared import ROOT
from tests.tools.browse.test_page import HOME, visiting

PAGE, README = ((ROOT / name).read_text(encoding="utf-8") for name in ("README.ru.md", "README.md"))
COMMANDS = [line for block in re.findall(r"(?s)```bat\n(.*?)```", PAGE) for line in block.splitlines()]


def test_the_readme_opens_with_a_link_to_it_and_has_the_same_commands():
    assert "(README.ru.md)" in "".join(README.splitlines()[:5])
    assert [line for line in COMMANDS if f"\n{line.partition(' -s ')[0]}" not in README] == []


def test_it_calls_the_tabs_and_buttons_as_the_page_does():
    quoted = {" ".join(each.split()) for each in re.findall("«([А-ЯA-Z].*?)»", PAGE, re.DOTALL)}
    shown = {russian.strip("«»") for _, russian in MESSAGES.values()}
    assert quoted - shown == {"Молодого учёного", "Add python.exe to PATH"}


def test_its_practice_leads_to_a_bibliography(work):
    demo, browse = map(shlex.split, COMMANDS[-2:])
    work.run(*demo[1:], "-a", "years=2024").exits(0)
    query = re.search("например `(.*?)`", PAGE)[1]
    with visiting(work.path / browse[-1].removeprefix("MOLUCH_DATA_DIR=")) as visitor:
        titles = visitor.get(f"/?q={query}").texts("article h2")[:3]
        for key in visitor.page.css("article [name=key]")[:3]:
            visitor.post("/decide", list="Обзор", key=key.attributes["value"], verdict="kept")
        assert visitor.get("/similar").texts("article h2")
        form = {"format": "docx", "what": "kept"}
        with visitor.client.post(
            "/export/kept", base_url=HOME, headers={"Origin": HOME}, data=form
        ) as answer:
            entries = [each.text for each in docx.Document(io.BytesIO(answer.data)).paragraphs[1:]]
    assert len(entries) == len(titles) == 3
    assert all(title in " ".join(" ".join(entries).split()) for title in titles)
