"""Checks that reading a page takes linear time: python benchmarks/long_inputs.py [--size N] [--only WORD]

Each repetitive input goes into each place of a page that rules read, one at a time, and into the functions that
search, the topical orders and the exporters apply to a record. Exits 1 if any grows faster than its input.
"""

import argparse
import gc
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from moluch_crawler.extraction import moluch, publishers
from moluch_crawler.extraction.canonical import believable_canonical
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.moluch.listings import archive_links, year_of_issue, years_on_index
from moluch_crawler.extraction.name_parts import split_names
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.result import NotAnArticle, PageTooComplex
from moluch_crawler.extraction.selectors import Selectors
from moluch_crawler.record import ALL_FIELDS
from moluch_crawler.scheduler.topical import terms
from moluch_crawler.store.search.highlight import highlight
from moluch_crawler.store.search.query import Query
from moluch_crawler.store.search.tokens import Mark, words

STEP = 8
"""How many times longer the large input is. Linear time grows as much, and quadratic time 64 times."""
MOST_GROWTH = 20
TOO_FAST_TO_JUDGE = 0.02

TEXTS = (
    *(
        "\u0301\u0323",
        "\u0f73",
        "\u200d",
        "а\u200d ",
        "а",
        "А",
        "a",
        "1",
        ".",
        "-",
        "(",
        "«",
        ",",
        "/",
        "@",
        " ",
    ),
    *(
        "молод",
        "молодой ",
        "статья",
        "техническ",
        "библиографическ",
        "научный журнал ",
        "архив за ",
        "ошибка ",
    ),
    *("Зуев ", "Зуев А. Б., ", "А. ", "А.", "Ада-", "Ada Quill, ", "Quill, A.; ", "Jr, ", "оглы ", "x and "),
    *("сток, ", "Сток рек. ", "1, ", "1.", "№ 1 ", "vol. 1 ", "2019 ", "10.1234/", "// Сток. 2019 ", "a@"),
    *("google scholar ", "with-", "citation_a", "http://", "&amp;", "&lt;p a=", "&lt;mml:a", "(а) ", "; "),
    *(
        "Том: 1 ",
        "Год: ",
        "1(2), ",
        "1:2 (2019), ",
        "УДК 1",
        "ISSN ",
        "Институт, ",
        "доцент, ",
        "конф. ",
        "“",
        '"',
    ),
    *("Dr. ", "Москва: Наука, ", "Научный ", "новая ", "{", "a = {", "a={b},", "сб. ", " : электрон", "В "),
    # What stands before the dots comes once.
    *("Номер…-", "Молодой ученый… -", "Vol. …1", "Зуев…А", "Ключевые слова …а ", "<p …a=1 "),
)
MARKUP = (
    *(
        "<p>Сток рек</p>",
        "<h1>Сток рек</h1>",
        "<h1>Tides</h1>",
        "<br>а",
        "<span>А</span>",
        "<b>а</b> ",
        "<li>1. а",
    ),
    *("<div>а", "<span>А", "<span itemprop=author>Ким Лев ", "<i itemprop=keywords>а</i>", "<sup>1</sup>"),
    *("<a href=/authors/4>Ким Лев</a>, ", "<a href=/archive/5/6>Сток</a>", "<a href=/archive/5/>2019</a>"),
    *(
        "<p>Аннотация</p>",
        "<p>Ключевые слова: а</p>",
        "<p>Литература</p>",
        "<p>Научный руководитель: Ким Л.</p>",
    ),
    *("<p>Ким Л. Лёд // Молодой ученый. — 2019. — № 1.</p>", "<p><i>В статье описан сток рек.</i></p>"),
    *("<h2>Abstract</h2><p>We measure the tides that the Moon raises in tea.</p>", "<h2>Keywords</h2>"),
    *("<p>Ada Quill <a href=//orcid.org/0000-0002-1825-0097>iD</a></p>", "<p>Vol. 1, 2019</p>", "<", "<!--"),
    *(
        "<p>Год: 2019",
        "<td>Том:<td>1",
        "<p>Для цитирования:",
        "<p>Зуев А. Б.<p>Институт",
        "<a href=1.pdf>PDF</a>",
    ),
    *("<a href=#a>Abstract</a>", "<a href=1.pdf><img></a>", "<p>СТОК РЕК И", "<p>@article{a,", '={"doi":'),
    *("<h2>Похожие статьи</h2>", '<meta name="a" content="b"c" d">', "<b property=bibo:issue>1", "<label>а"),
    *("<meta name=citation_author content='Ким Лев'>", "<meta name=dc.date content=2019>", "<p>генерируются"),
)

# A place is written {name=what it holds while another place is tried}.
CITATION = (
    "Зуев, А. Б. {cited title=Сток рек} / {cited name=А. Б. Зуев} // {journal=Молодой ученый}. — 2025{tail=.}"
)
JOURNAL_HEAD = """<title>{window=Сток рек | Молодой учёный}</title><meta name=description content="{description=}">
<meta name=citation_author content="{author tag=}"><meta name=citation_keywords content="{keywords tag=}">
<meta name=eprints.abstract content="{abstract tag=}"><meta property=og:description content="{preview=}">
<meta name=citation_doi content="{doi tag=}"><meta property=og:site_name content="{site=}">"""
JOURNAL_BODY = """<div>{lead=}</div><p><i>{abstract=В статье описан сток рек.}</i><p>Ключевые слова: {keywords=сток}
<div class="{class=}">{text=Реки текут в море.}</div><p>Литература<div>{references=}</div>
<div>Основные термины (генерируются автоматически): {terms=река}</div>"""
JOURNAL = f"""{JOURNAL_HEAD}<div>{{menu=}}</div><main><h1>{{title=Сток рек}}</h1><div>{{header=}}</div>
<a href=/authors/4>{{author=Зуев Антон}}</a><div>Научный руководитель: {{supervisor=Ким Л.}}</div>
<p>Библиографическое описание: {CITATION}</p>{JOURNAL_BODY}</main>"""
UNCITED = f"{JOURNAL_HEAD}<h1>{{title=Сток рек}}</h1><div>{{header=}}</div><p>Автор: Ким Л.</p>{JOURNAL_BODY}"
TAGGED = """<meta name=citation_title content="{title=Tides}"><meta name=citation_authors content="{authors=Ada Quill}">
<meta name=citation_abstract content="{abstract=}"><meta name=dc.description content="{description=}">
<meta name=citation_keywords content="{keywords=}"><meta name=keywords content="{plain keywords=}">
<meta name=citation_date content="{date=}"><meta name=citation_doi content="{doi=}">
<meta name=citation_firstpage content="{page=}"><meta name=dc.type content="{type=}">
<meta name=citation_reference content="{reference=}"><meta name=dc.language content="{language=}">
<link rel=canonical href="/{canonical=}"><h1>Tides</h1><div>{body=}</div>
<script type=application/ld+json>["{JSON-LD=}"]</script>
<div itemscope itemtype=//schema.org/Article><b itemprop=name>Tides</b>{microdata=}</div>"""
UNTAGGED = f"""<title>{{window=Tides}}</title><h1>{{title=Tides}}</h1><div>{{masthead=Vol. 1}}</div>
<div class=authors>{{byline=Ada Quill}}</div><p>DOI: {{doi=}}</p><h2>Abstract</h2>
<div>{{abstract=We measure the tides that the Moon raises in tea.}}</div><div>Keywords: {{keywords=tea}}</div>
<p>Для цитирования: {CITATION}</p><h2>Introduction</h2><div class="{{class=}}">{{text=}}</div>
<h2>References</h2><div>{{references=}}</div>"""
CATALOGUED = """<title>Сток рек</title><div>{above=}</div><p>Сток рек<p>Зуев А. Б.{byline=}<div>{below=}</div>
<p>Журнал: Сток{journal=}<p>Год: 2019 Номер: 1{number=}<p>Источник: {source=}<p>Тип: {type=}<p>УДК {udc=}
<p>Научный руководитель: {supervisor=}<p>How to cite: {names=}Сток рек. {imprint=}
<pre>@article{a, title = "Сток рек", {entry=}</pre><script>"doi"{script=}</script>"""
LISTING = """<title>{window=}</title><h1>{heading=№ 5}</h1><div>{notice=}</div><a href=/archive/5/>{anchor=}</a>
<a href="/archive/{address=}">2</a><script>{script=}</script>"""
SELECTED = "<h1>Tides</h1><b>Ada Quill</b><main>{match=}</main>"
SELECTORS = Selectors.parse(
    dict.fromkeys(set(ALL_FIELDS) - {"url", "source", "fetched_at"}, "main")
    | {"title": "h1", "authors": "b", "keywords": "main *"}
)
PLACE = re.compile(r"\{([\w -]+)=([^{}]*)\}")

Job = Callable[[str], object]


def read_journal(html: str) -> None:
    moluch.extract(Document(html, "file:///saved.html"), full_text=True)


def read_publisher(html: str) -> None:
    document = Document(html, "http://127.0.0.1/article/1")
    believable_canonical(document, publishers.extract(document, full_text=True).record)


def read_selected(html: str) -> None:
    publishers.extract(
        Document(html, "http://127.0.0.1/1"), full_text=True, selectors=SELECTORS, is_expected=True
    )


def read_listing(html: str) -> None:
    document = Document(html, "http://127.0.0.1/archive/5/")
    years_on_index(document, [(node, address.issue or 0) for node, address in archive_links(document)])
    year_of_issue(document)
    why_not_content(document)


PAGES: dict[str, tuple[str, Job]] = {
    "journal": (JOURNAL, read_journal),
    "journal with no citation line": (UNCITED, read_journal),
    "publisher with tags": (TAGGED, read_publisher),
    "publisher with no tags": (UNTAGGED, read_publisher),
    "publisher with labels": (CATALOGUED, read_publisher),
    "selectors": (SELECTED, read_selected),
    "listing": (LISTING, read_listing),
}
FUNCTIONS: dict[str, Job] = {
    "search index": words,
    "search query": Query,
    "search snippet": lambda text: highlight(Query("сток зуев"), text, Mark.ABSTRACT).cut(200),
    "topical terms": terms,
    "exported name": lambda text: split_names([text], surname_first=True)[0].initials,
}


def read_with(template: str, read: Job, place: str, text: str) -> None:
    with suppress(NotAnArticle, PageTooComplex):
        read(PLACE.sub(lambda found: text if found[1] == place else found[2], template))


def cases() -> Iterator[tuple[str, Job, str]]:
    for page, (template, read) in PAGES.items():
        # It raises if the page is refused as it stands, when most rules would never run.
        read(PLACE.sub(r"\2", template))
        for place in PLACE.finditer(template):
            is_in_an_attribute = template.startswith('"', place.end())
            for unit in TEXTS if is_in_an_attribute else TEXTS + MARKUP:
                yield f"{page}: {place[1]}", partial(read_with, template, read, place[1]), unit
    for name, function in FUNCTIONS.items():
        for unit in TEXTS:
            yield name, function, unit


def seconds(job: Job, unit: str, size: int, tries: int = 1) -> float:
    # The last sign makes a pattern fail only after it has taken the whole run.
    opening, _, unit = unit.rpartition("…")
    text = opening + unit * (size // len(unit)) + "я."
    times = []
    for _ in range(tries):
        started = time.process_time()
        job(text)
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=24_000, help="characters in the large input")
    parser.add_argument("--only", default="", help="only the places that have this in their name")
    options = parser.parse_args()
    gc.freeze()
    times, faults = [], 0
    for name, job, unit in cases():
        if options.only not in name:
            continue
        large = seconds(job, unit, options.size)
        if large > TOO_FAST_TO_JUDGE and large > MOST_GROWTH * seconds(job, unit, options.size // STEP):
            # A collection of garbage or a busy machine may have slowed one try.
            small, large = (seconds(job, unit, size, 3) for size in (options.size // STEP, options.size))
            # Past a limit, such as a title's length, other rules read the input: that is one step, and no growth.
            below, above = (seconds(job, unit, size, 3) for size in (options.size // 3, options.size * 3))
            goes_on = min(large / below, above / large) > 1.5 * 3
            if goes_on and large > max(TOO_FAST_TO_JUDGE, MOST_GROWTH * small):
                faults += 1
                print(f"{name}, {unit!r}: {1000 * small:.1f} ms, then {1000 * large:.0f} ms", flush=True)
        times.append((large, name, unit))
    if not times:
        parser.error(f"no place has {options.only!r} in its name")
    slowest, name, unit = max(times)
    print(
        f"{faults} of {len(times)} cases grow more than {MOST_GROWTH} times on an input {STEP} times as long"
    )
    print(f"The slowest takes {1000 * slowest:.0f} ms for {options.size} characters: {name}, {unit!r}")
    sys.exit(1 if faults else 0)


if __name__ == "__main__":
    main()
