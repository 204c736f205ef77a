"""The list for Word, read as XML with no help from the library that wrote it, and the two styles."""

import random
import zipfile

import pytest
from lxml import etree

from moluch_crawler.exporters.gost import alphabetical
from tests.exporters.samples import HOSTILE_TITLES, article, bare, export, web_article
from tests.support.collections import command, store

W = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}
PLACE = "2016. № 16 (120). С. 1-4. URL: https://moluch.ru/archive/120/501/ (дата обращения: 05.03.2024)."
SHORT = f"Ёлкина А. П., Мамедов А. Г. оглы. Берёзовые рощи Заволжья // Молодой ученый. {PLACE}"
FOUR = ["Ёлкина Анна Петровна", "Дубов Олег Ильич", "Соснин Иван Ильич", "Кедров Пётр Ильич"]


def part(path, name):
    with zipfile.ZipFile(path) as package:
        return etree.fromstring(package.read(f"word/{name}.xml"))


def entries(path, no_break_space=" "):
    numbered = part(path, "document").xpath("//w:p[w:pPr/w:pStyle/@w:val='ListNumber']", namespaces=W)
    return [
        "".join(each.xpath(".//w:t/text()", namespaces=W)).replace("\u00a0", no_break_space)
        for each in numbered
    ]


@pytest.mark.parametrize("style", ["7.0.100", "7.0.5"])
def test_word_and_the_plain_list_have_the_same_entries_in_the_alphabets_order(tmp_path, style):
    records = [
        article(authors=["Егоров Иван Ильич"]),
        article(authors=["Ёлкин Иван"], title="Ясень"),
        article(authors=["Ёлкин Иван Ильич"], title="«Азбука» леса"),
        article(authors=["Елкин Иван Ильич"], title="Берёза"),
        article(),
        article(authors=["Ершов Иван Ильич"]),
        article(authors=FOUR, title="Жуки"),
        article(authors=["Яшин Иван Ильич"]),
        web_article(authors=["Ann Abel"]),
        web_article(),
    ]
    expected = [
        export(tmp_path / "a.txt", [each], "gost", style=style).read_text("utf-8") for each in records
    ]
    random.Random(1).shuffle(records)
    plain = export(tmp_path / "a.txt", records, "gost", style=style).read_text(encoding="utf-8")
    word = entries(export(tmp_path / "a.docx", records, style=style))
    assert [f"1. {entry}\n" for entry in word] == expected
    assert [f"{number}. {entry}" for number, entry in enumerate(word, 1)] == plain.splitlines()


def test_no_line_starts_with_a_separator_or_parts_initials_from_their_name(tmp_path):
    path = export(tmp_path / "a.docx", [article(title="Рощи — леса")])
    assert entries(path, "~") == [
        "Ёлкина, А.~П.~Рощи~— леса~/ А.~П.~Ёлкина, А.~Г.~оглы Мамедов.~— Текст~: электронный~// "
        "Молодой ученый.~— 2016.~— №~16~(120).~— С.~1-4.~— "
        "URL: https://moluch.ru/archive/120/501/ (дата обращения: 05.03.2024)."
    ]
    assert part(path, "styles").xpath("//w:style[@w:styleId='ListNumber']//w:jc/@w:val", namespaces=W) == [
        "left"
    ]
    [short] = entries(export(tmp_path / "a.docx", [article()], style="7.0.5"), "~")
    assert short.startswith("Ёлкина~А.~П., Мамедов~А.~Г.")


def test_the_alphabet():
    cyrillic = (
        "9 мая, 10 лет, Әбенов, Иванов Я., Иванова А., Ильин, Ісаєв, Йорданов, Қасымов, Cмирнов, Тарасов"
    )
    ordered = f"{cyrillic}, 3D printing, Adams, Émile, Evans, Łoza, Oakes, O'Neil, 王".split(", ")
    assert sorted(random.Random(1).sample(ordered, len(ordered)), key=alphabetical) == ordered


def test_word_numbers_the_entries_itself_on_a4(tmp_path):
    path = export(tmp_path / "a.docx", [article()])
    [number] = part(path, "styles").xpath("//w:style[@w:styleId='ListNumber']//w:numId/@w:val", namespaces=W)
    level = f"//w:abstractNum[@w:abstractNumId=//w:num[@w:numId={number}]/w:abstractNumId/@w:val]/w:lvl[1]"
    form = part(path, "numbering").xpath(f"{level}/w:numFmt/@w:val | {level}/w:lvlText/@w:val", namespaces=W)
    assert form == ["decimal", "%1."]
    assert part(path, "document").xpath("//w:pgSz/@w:w | //w:pgSz/@w:h", namespaces=W) == ["11906", "16838"]


def test_a_title_stays_text(tmp_path):
    found = entries(export(tmp_path / "a.docx", [bare(title=title) for title in HOSTILE_TITLES]))
    assert {entry.partition(". — Текст")[0] for entry in found} == set(HOSTILE_TITLES)
    assert entries(export(tmp_path / "a.docx", [])) == []


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (article(), SHORT),
        (article(authors=FOUR, title="Жуки"), f"Жуки / А. П. Ёлкина [и др.] // Молодой ученый. {PLACE}"),
        (article(authors=[], title="Где жуки?"), f"Где жуки? // Молодой ученый. {PLACE}"),
        (
            web_article(url=None),
            "DNA of birches / J. van der Berg [et al.] // Trees & Soil. 2021. Vol. 12, no. 4. P. e105. "
            "DOI 10.5555/a_b.",
        ),
        (
            bare(
                title="Почвы", authors=["Шмидт, О."], type="thesis", publisher="МГУ", year=2020, pages="150"
            ),
            "Шмидт О. Почвы : диссертация / МГУ. 2020. 150 с.",
        ),
    ],
)
def test_the_style_of_2008(tmp_path, record, expected):
    path = export(tmp_path / "a.txt", [record], "gost", style="7.0.5")
    assert path.read_text(encoding="utf-8") == f"1. {expected}\n"


def test_the_command_takes_a_style_as_people_write_it(capsys, tmp_path):
    database = store(tmp_path / "moluch.sqlite", [article()])

    def run(name, *options):
        return command(capsys, "export", tmp_path / name, *options, MOLUCH_DATABASE=database)

    for style in ("7.0.5", "2008", "ГОСТ Р 7.0.5–2008", "gost-7.0.5-2008"):
        run("a.docx", "--style", style).exits(0)
        assert entries(tmp_path / "a.docx") == [SHORT]
    run("a.docx").exits(0)
    assert "Текст : электронный" in entries(tmp_path / "a.docx")[0]
    assert "Choose 7.0.100-2018 or 7.0.5-2008" in run("b.docx", "--style", "apa").exits(2).err
    assert "Name a .docx file" in run("b.csv", "--style", "7.0.5").exits(2).err
    assert not list(tmp_path.glob("b.*"))
