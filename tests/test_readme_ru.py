"""The Russian page's commands, in its order, with the test site for the site."""

import re
import shlex

import docx
import openpyxl

from tests.support.shared import ROOT
from tests.testsite import Journal, serve

PAGE, README = ((ROOT / name).read_text(encoding="utf-8") for name in ("README.ru.md", "README.md"))
COMMANDS = [line for block in re.findall(r"(?s)```bat\n(.*?)```", PAGE) for line in block.splitlines()]
FILES = re.compile(r".*\.(xlsx|docx|csv|png)|тексты")


def test_the_readme_opens_with_a_link_to_it_and_installs_alike():
    assert "(README.ru.md)" in "".join(README.splitlines()[:5])
    installing = [line for line in COMMANDS if not line.startswith("scrapy ")]
    assert installing
    assert [line for line in installing if f"\n{line}" not in README] == []


def test_its_commands_lead_to_a_table_two_bibliographies_and_the_texts(work):
    with serve(Journal(issues=3, articles_per_issue=10)) as server:
        here = ["-a", f"start_url={server.start_url}", "-s", "DOWNLOAD_DELAY=0"]
        added = {"crawl": here, "doctor": [*here, "-o", work.path / "doctor.zip"]}
        for line in COMMANDS:
            if line.startswith("scrapy "):
                _, verb, *words = shlex.split(line.replace("issues=237", "issues=2"))
                typed = [work.path / word if FILES.fullmatch(word) else word for word in words]
                result = work.run(verb, *typed, *added.get(verb, ())).exits(0)
                assert verb != "search" or "нейронной сети" in result.out
                assert "7 GB" not in result.err
    header, *rows = openpyxl.load_workbook(work.path / "статьи.xlsx").active.values
    titles = [row[header.index("title")] for row in rows]
    assert len(titles) >= 2
    for name, has_medium in (("литература.docx", True), ("ссылки.docx", False)):
        entries = [
            each.text.replace("\u00a0", " ") for each in docx.Document(work.path / name).paragraphs[1:]
        ]
        assert ["Текст : электронный" in entry for entry in entries] == [has_medium] * len(titles)
        assert all(title in " ".join(entries) for title in titles)
    assert len(list((work.path / "тексты").glob("*.txt"))) == len(titles)
