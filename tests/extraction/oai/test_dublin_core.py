import pytest

from moluch_crawler.extraction.oai.answers import read_answer
from moluch_crawler.record import FIELDS
from tests.extraction.oai.written import answer, extraction, titled
from tests.support.oai import ojs_article

TITLE = ("title", "The growth of pine")
OJS = "https://les.example/index.php/les/article"
PAGE = ("identifier", f"{OJS}/view/7")
ABSTRACT = "We measured the growth of the pines on forty plots for ten years, and found that it is slower in the north."
RUSSIAN = (
    "В статье измерен прирост сосны на сорока участках за десять лет, и показано, что на севере он меньше."
)


def filled(*values, **options):
    return {name: value for name, value in extraction(*values, **options).record.items() if value}


def test_an_article_of_open_journal_systems():
    found = extraction(*ojs_article(7))
    assert tuple(found.record) == FIELDS
    assert filled(*ojs_article(7)) == {
        "url": f"{OJS}/view/7",
        "title": "Рост сосны на участке 7",
        "title_en": "The growth of pine on plot 7",
        "authors": ["Иванов, Иван Иванович"],
        "author_ids": [None],
        "abstract": "В статье измерен прирост сосны на участке 7 за десять лет.",
        "abstract_en": "We measured the growth of the pines on plot 7 for ten years.",
        "keywords": ["сосна", "прирост"],
        "keywords_en": ["pine", "growth"],
        "journal": "Лесной вестник",
        "year": 2015,
        "volume": "15",
        "number": "1",
        "issue": "1",
        "pages": "71-80",
        "published": "2015-03-15",
        "doi": "10.5555/les.7",
        "language": "ru",
        "type": "article",
        "issn": "2049-3630",
        "publisher": "Лесной институт",
        "license": "https://creativecommons.org/licenses/by/4.0",
        "pdf_url": f"{OJS}/download/7/1007",
        "source": "oai",
    }
    assert found.rules["journal"] == "dc:source"


def test_an_english_article_of_a_russian_journal_has_no_translation():
    record = filled(*(("language", "eng") if each[0] == "language" else each for each in ojs_article(7)))
    assert (record["title"], record["journal"]) == ("The growth of pine on plot 7", "Forest Herald")
    assert (record["authors"], record["keywords"]) == (["Ivanov, Ivan I."], ["pine", "growth"])
    assert not {"title_en", "abstract_en", "keywords_en"} & record.keys()


@pytest.mark.parametrize(
    ("element", "line", "place"),
    [
        ("source", "Лес; Том 93, № 11 (2023); 1095-1100", ("Лес", 2023, "93", "11", "1095-1100")),
        ("source", "Forest; Vol. 5 No. 2 (2020): No 7 of 1999; 1–10", ("Forest", 2020, "5", "2", "1-10")),
        ("source", "Лес; № 3(45) (2019); ", ("Лес", 2019, None, "3", None)),
        (
            "source",
            "Лес. Серия 2; Ботаника; Том 1 (2019); e123",
            ("Лес. Серия 2; Ботаника", 2019, "1", None, "e123"),
        ),
        ("source", "Forest; 2018: Special issue; 5", ("Forest", 2018, None, None, "5")),
        ("source", "Forest; Vol 0, No 0 (2021)", ("Forest", 2021, None, None, None)),
        ("source", "Bosque; Vol. 4 Núm. 1-2 (2017); 3 - 9", ("Bosque", 2017, "4", "1-2", "3-9")),
        ("source", "Mata; v. 4, n. 2 (2017); i-iv", ("Mata", 2017, "4", "2", "i-iv")),
        ("source", "Orman; Cilt 4, Sayı 2 (2017); 3-9", ("Orman", 2017, "4", "2", "3-9")),
        ("source", "Trees: 29 (1975) no. 4, pp. 750-762", ("Trees", 1975, "29", "4", "750-762")),
        ("source", "Лес. 2019. Т. 7, № 2. С. 33–41", ("Лес", 2019, "7", "2", "33-41")),
        ("source", "Faculty Publications", (None,) * 5),
        ("relation", "Forêts ; vol. 68 no. 3-4 (2015)", ("Forêts", 2015, "68", "3-4", None)),
        ("relation", "Working papers;no. 12", (None,) * 5),
        ("relation", "Roe, R. (2001) Oaks. Trees, 3 (1). pp. 1-9.", (None,) * 5),
        ("identifier", "Trees 2015, 5, 552-568. doi: 10.5555/a", ("Trees", 2015, "5", None, "552-568")),
        ("identifier", "Trees 2015, 5, 12–12", ("Trees", 2015, "5", None, "12")),
        (
            "identifier",
            "Doe, J (2008) The growth of pine. Trees, 7 (2). pp. 0-0.",
            ("Trees", 2008, "7", "2", None),
        ),
        ("identifier", "Trees 2015, 370(1677). doi: 10.5555/a", ("Trees", 2015, "370", None, None)),
        (
            "identifier",
            "Doe, J; (2008) The growth of pine. Trees, 7. p. 255.",
            ("Trees", 2008, "7", None, "255"),
        ),
        (
            "identifier",
            "Doe, J (2008) The growth of pine. Trees. ISSN 2049-3630",
            ("Trees", 2008, None, None, None),
        ),
        ("identifier", "Doe, J (2008) The growth of pine. Oak Press, Leeds.", (None, 2008, None, None, None)),
        (
            "identifier",
            "Doe, J. (2015). The growth of pine. TREES, 5(0), 26-0.",
            ("TREES", 2015, "5", None, "26"),
        ),
        (
            "identifier",
            "J. Doe. The growth of pine. Trees 2016;57(1):29-31.",
            ("Trees", 2016, "57", "1", "29-31"),
        ),
        ("identifier", "Call Number: 2007/11-19B", (None,) * 5),
        ("identifier", "Technical Report 98-12, 1998", (None,) * 5),
    ],
)
def test_where_it_appeared(element, line, place):
    record = extraction(TITLE, ("creator", "Doe, J"), (element, line)).record
    assert tuple(record[name] for name in ("journal", "year", "volume", "number", "pages")) == place


@pytest.mark.parametrize(
    ("dates", "year", "published"),
    [
        (["2013-06-01T16:10:25Z", "2013-06-01T16:10:25Z", "2013-06-01", "1980"], 1980, None),
        (["2015-06-25T11:18:15Z", "MONTHS_WITHHELD:1200", "2014-06-15", "10000-01-01"], 2014, "2014-06-15"),
        (["2013-06-01T16:10:25Z", "2014-06-01T16:10:25Z"], None, None),
        (["info:eu-repo/date/embargoEnd/2030-05-05"], None, None),
        (["1922-05-03T08:00:00Z"], 1922, "1922-05-03"),
        (["2014-05-01T07:00:00Z"], 2014, None),
        (["2016-01-01"], 2016, None),
        (["2016-02-31"], 2016, None),
        (["9999", "n.d."], None, None),
    ],
)
def test_the_date_is_the_works_and_not_the_deposits(dates, year, published):
    record = extraction(TITLE, *(("date", each) for each in dates)).record
    assert (record["year"], record["published"]) == (year, published)


HANDLE = "http://hdl.handle.net/1866/7"
CASES = {
    "a back number has its issue's year": (
        [("date", "2019-04-02"), ("source", "Лес; № 3 (2005); 1-2")],
        {"year": 2005, "published": None},
    ),
    "a handle before a file, a thumbnail and another site's page": (
        [
            ("identifier", each)
            for each in ("http://r.example/a b.pdf", "http://r.example/t.png", "http://o.example/9", HANDLE)
        ],
        {"url": HANDLE, "pdf_url": "http://r.example/a%20b.pdf"},
    ),
    "EPrints": (
        [
            ("identifier", "http://repo.example/7/1/a.pdf"),
            ("relation", "http://repo.example/7/"),
            ("relation", "10.5555/a"),
        ],
        {"url": "http://repo.example/7/", "doi": "10.5555/a", "pdf_url": "http://repo.example/7/1/a.pdf"},
    ),
    "a related work's DOI, page and file": (
        [("relation", each) for each in ("doi:10.5555/a", "http://o.example/9", "http://o.example/9.pdf")],
        {"url": "oai:repo.example:7", "doi": None, "pdf_url": None},
    ),
    "the issue's DOI": ([PAGE, ("source", "10.5555/les.v1i1")], {"doi": None, "journal": None}),
    "a DOI alone": ([("identifier", "doi:10.5555/a<1>")], {"url": "https://doi.org/10.5555/a%3C1%3E"}),
    "a bare handle": ([("identifier", "hdl:1866/7")], {"url": "https://hdl.handle.net/1866/7"}),
    "a home page, and addresses that are none": (
        [
            ("identifier", each)
            for each in ("http://o.example/", "http://[x/7", "http://h:port/7", "javascript:x()")
        ],
        {"url": "oai:repo.example:7"},
    ),
    "a query": ([("identifier", "http://r.example/?id=1&copy=2")], {"url": "http://r.example/?id=1&copy=2"}),
    "galleys": (
        [
            ("format", "text/html"),
            ("format", "application/pdf"),
            *(("relation", f"{OJS}/view/7/{n}") for n in (1, 2)),
        ],
        {"url": f"{OJS}/view/7", "pdf_url": f"{OJS}/download/7/2"},
    ),
    "a galley that is no PDF": (
        [PAGE, ("format", "text/html"), ("relation", f"{OJS}/view/7/1")],
        {"pdf_url": None},
    ),
    "EDN": ([PAGE, ("identifier", "https://elibrary.ru/abcdef")], {"edn": "ABCDEF", "url": PAGE[1]}),
    "a bare EDN": ([PAGE, ("identifier", "ABCDEF")], {"edn": "ABCDEF"}),
    "a report's number is no ISSN": ([("identifier", "2015-0042"), ("source", "2014-2015")], {"issn": None}),
    "Digital Commons": (
        [("identifier", "http://r.example/trees/vol3/iss1/2"), ("source", "Trees")],
        {"journal": "Trees", "volume": "3", "number": "1", "type": "article"},
    ),
    "a data set cites its article": (
        [
            ("type", "Dataset"),
            ("identifier", "Doe J (2015) The growth of pine. Trees 5(1): 1-9. doi:10.5555/a"),
        ],
        {"type": "dataset", "journal": None, "doi": None},
    ),
    "types": (
        [("type", "Article"), ("type", "info:eu-repo/semantics/conferenceObject")],
        {"type": "conference-paper"},
    ),
    "no type": ([("type", "Text"), ("type", "Monograph")], {"type": None}),
    "rights": (
        [("rights", "© 2016 All rights reserved"), ("rights", "info:eu-repo/semantics/openAccess")],
        {"license": None},
    ),
    "a licence's code": ([("rights", "cc_by_nc_nd")], {"license": "CC BY-NC-ND"}),
    "notes around the abstract": (
        [
            (
                "description",
                "This is the final version of the article. It first appeared from Oak Press, " * 3,
            ),
            ("description", f"<p>{ABSTRACT}</p>"),
            (
                "description",
                "This work was supported by the Forest Council under its grant number 12345. " * 9,
            ),
        ],
        {"abstract": ABSTRACT, "abstract_en": None},
    ),
    "notes alone": (
        [
            ("description", each)
            for each in ("Key: C Major", "http://r.example/t.jpg", "Tese de mestrado. " + "Engenharia. " * 20)
        ],
        {"abstract": None},
    ),
    "subjects and classes": (
        [
            ("subject", each)
            for each in ("Pines, Scots", "oak; elm", "Botany (UMI : 0309)", "УДК 630*1", "ddc:580")
        ],
        {"keywords": ["Pines, Scots", "oak", "elm"], "udc": "630*1"},
    ),
    "keywords that only their signs tell apart": (
        [("subject", each) for each in ("C", "C++", "C#", "c++")],
        {"keywords": ["C", "C++", "C#"]},
    ),
    "roles": (
        [
            ("contributor", each)
            for each in ("Doe, Jane (Author)", "Roe, Ann (Advisor)", "Oak Press (Publisher)", "Poe, E.")
        ],
        {"authors": ["Doe, Jane"], "supervisors": ["Roe, Ann"], "publisher": "Oak Press"},
    ),
    "a list in one element": (
        [("creator", "Jane Doe, Ann Roe, Ed Poe")],
        {"authors": ["Jane Doe", "Ann Roe", "Ed Poe"]},
    ),
    "a body": (
        [("creator", "U.S. Fish and Wildlife Service")],
        {"authors": ["U.S. Fish and Wildlife Service"]},
    ),
    "notes on names": (
        [
            ("creator", each)
            for each in ("Doe, Jane, 1901-1980", "Roe, Ann; https://orcid.org/0000-0002-1825-0097", "et al.")
        ],
        {"authors": ["Doe, Jane", "Roe, Ann"], "author_ids": [None, "0000-0002-1825-0097"]},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_elements(case):
    values, expected = CASES[case]
    record = extraction(TITLE, *values).record
    assert {name: record[name] for name in expected} == expected


LANGUAGES = {
    "prefixes": (
        [
            ("title", "[en] PINES"),
            ("title", "[pt] PINHEIROS"),
            ("subject", "[pt] MATA"),
            ("subject", "[en] FOREST"),
        ],
        {
            "title": "PINHEIROS",
            "title_en": "PINES",
            "keywords": ["MATA"],
            "keywords_en": ["FOREST"],
            "language": "pt",
        },
    ),
    "script alone": (
        [
            *(
                ("title", "Pine growth"),
                ("title", "Рост сосны"),
                ("description", ABSTRACT),
                ("description", RUSSIAN),
            ),
            *(("subject", "СОСНА,РОСТ,PINE,GROWTH"), ("creator", "I. Eltsov; Forest Institute")),
            *(("creator", "И. Ельцов; Лесной институт"), PAGE),
        ],
        {
            **{
                "title": "Рост сосны",
                "title_en": "Pine growth",
                "abstract": RUSSIAN,
                "abstract_en": ABSTRACT,
            },
            **{"keywords": ["СОСНА", "РОСТ"], "keywords_en": ["PINE", "GROWTH"], "language": "ru"},
            **{"authors": ["И. Ельцов"], "affiliations": ["Лесной институт"]},
        },
    ),
    "a foreign co-author, and a name among the keywords": (
        [
            ("title", "Рост сосны"),
            ("creator", "Ельцов, И."),
            ("creator", "Smith, J."),
            ("subject", "сосна; R; рост"),
        ],
        {"authors": ["Ельцов, И.", "Smith, J."], "keywords": ["сосна", "R", "рост"], "keywords_en": []},
    ),
    "Russian in the English box": (
        [("title", "Рост сосны", "en-US"), ("description", RUSSIAN, "en-US"), ("language", "en_US")],
        {"language": "ru", "title_en": None, "abstract": RUSSIAN, "abstract_en": None},
    ),
    "a transliteration": (
        [("title", "Рост сосны в лесу"), ("title", "Rost sosny v lesu")],
        {"title_en": None},
    ),
    "a third language": (
        [("title", "Kiefern", "de"), ("title", "Pins", "fr"), ("language", "fre")],
        {"title": "Pins", "title_en": None},
    ),
    "a subtitle": (
        [("title", "Pines"), ("title", "A study of the north"), ("language", "en")],
        {"title": "Pines"},
    ),
    "an author with no Russian name": (
        [
            ("title", "Рост", "ru"),
            ("creator", "Ельцов", "ru"),
            ("creator", "Eltsov", "en"),
            ("creator", "Smith", "en"),
        ],
        {"authors": ["Eltsov", "Smith"]},
    ),
}


@pytest.mark.parametrize("case", LANGUAGES)
def test_languages(case):
    values, expected = LANGUAGES[case]
    record = extraction(*values).record
    assert {name: record[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("identifier", "url"),
    [("item 7", "item%207"), ("http://r.example/7", "http://r.example/7"), ("http://[7", "oai:http://[7")],
)
def test_with_no_address_the_identifier_stands_in(identifier, url):
    assert extraction(TITLE, identifier=identifier).record["url"] == url


@pytest.mark.parametrize(
    ("source", "details"),
    [
        ("Forest Notes; Online First", (None, None, None)),
        ("Forest Notes; Spring; 5-20", (None, None, "5-20")),
        ("Forest Notes; Vol. 3 No. 2 (2019); 12-18, 44", ("3", "2", "12-18, 44")),
        ("Forest Notes; Bind 33 (1986); 5-20", ("33", None, "5-20")),
        ("Forest Notes; Årg. 33 Nr. 2 (1986); 21-30", ("33", "2", "21-30")),
        ("Forest Notes; Cyfrol 33 Rhif 2 (1986); 21-30", ("33", "2", "21-30")),
        ("Forest Notes; No. 33 Part 2 (1986); 21-30", (None, "33", "21-30")),
        ("Forest Notes, Vol 9, Iss 3, p 412 (2019)", ("9", "3", "412")),
    ],
)
def test_unusual_forms_of_the_source(source, details):
    record = extraction(TITLE, PAGE, ("source", source), ("type", "article")).record
    assert tuple(record[name] for name in ("journal", "volume", "number", "pages")) == (
        "Forest Notes",
        *details,
    )


@pytest.mark.parametrize(
    "text",
    [
        "<!--[if gte mso 9]><xml><w:View>Normal</w:View></xml><![endif]--><p class='MsoNormal'>{}<o:p></o:p></p>",
        "<style>p {{margin: 0}}</style><![if !supportLists]>{}<![endif]>",
        "Normal 0 21 false false false RU X-NONE X-NONE MicrosoftInternetExplorer4 {} "
        "/* Style Definitions */ table.MsoNormalTable {{mso-style-noshow:yes;}}",
    ],
)
def test_what_word_pastes_is_no_part_of_an_abstract(text):
    assert filled(TITLE, PAGE, ("description", text.format(ABSTRACT)))["abstract"] == ABSTRACT


@pytest.mark.parametrize("written", ["&#55349;&#56320;", "&#xD835;&#xdc00;", "&amp;#55349;&amp;#56320;"])
def test_a_character_written_as_two_references_is_whole(written):
    [only] = read_answer(answer(titled(1, f"The {written} index")).encode(), "text/xml").entries
    assert only.extraction.record["title"] == "The \U0001d400 index"


def test_a_doi_may_have_its_slash_escaped():
    assert filled(TITLE, PAGE, ("identifier", "https://doi.org/10.5555%2F13-mos"))["doi"] == "10.5555/13-mos"


def test_a_full_stop_for_a_missing_name_is_dropped():
    record = filled(TITLE, PAGE, ("creator", "., Budiman"), ("creator", "Wardoyo, -"))
    assert record["authors"] == ["Budiman", "Wardoyo"]


@pytest.mark.parametrize(
    ("identifier", "dates", "year"),
    [
        ("oai:repo.example:123456789/7", [], None),
        ("oai:repo.example:123456789/7", ["1998"], 1998),
        ("oai:repo.example:7", [], 2024),
    ],
)
def test_the_one_moment_of_deposit_in_dspace_8_gives_no_year(identifier, dates, year):
    values = [("date", each) for each in ("2024-03-05T10:11:12Z", *dates)]
    assert extraction(TITLE, *values, identifier=identifier).record["year"] == year


@pytest.mark.parametrize(
    ("english", "added"),
    [
        (["Dubova, Anna", "Stone, Mary"], ["Stone, Mary"]),
        (["Jones, George", "Dubova, Anna"], []),
        (["Dubova, Anna", "Editorial Office"], []),
    ],
)
def test_a_coauthor_whom_only_one_language_names_is_kept(english, added):
    russian = ["Дубова, Анна", "Джонс, Джордж"]
    creators = [("creator", name, "ru") for name in russian] + [("creator", name, "en") for name in english]
    assert filled(("title", "Мох"), PAGE, ("language", "rus"), *creators)["authors"] == russian + added


def test_of_several_stated_languages_that_of_the_text_is_taken():
    abstract = (
        "Contamos o musgo em quarenta paredes, e mostramos que a cobertura não muda com os anos em uma rua."
    )
    values = ("title", "O musgo"), ("description", abstract), ("language", "eng"), ("language", "por")
    assert filled(*values)["language"] == "pt"


def test_a_class_of_the_library_of_congress_is_no_keyword():
    headings = "".join(
        f'<dc:subject type="dcterms:LCSH">{each}</dc:subject>' for each in ("DNA", "QD1-999", "Q")
    )
    listed = answer(titled(1, more=f"<dc:subject>IL1-2</dc:subject>{headings}"))
    [only] = read_answer(listed.encode(), "text/xml").entries
    assert only.extraction.record["keywords"] == ["IL1-2", "DNA"]
