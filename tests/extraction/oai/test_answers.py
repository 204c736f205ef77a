import codecs
import pickle
import random

import pytest

from moluch_crawler.extraction.oai import answers, requests
from moluch_crawler.extraction.oai.answers import Identify, read_answer
from moluch_crawler.extraction.oai.markup import NotOai
from tests.extraction.oai.written import TOKEN, answer, entry, header, titled
from tests.support.oai import DAYS, SECONDS, Repository, judged, ojs_article
from tests.testsite import Request, Response, serve

PAGE = answer(titled(1) + titled(2) + titled(3) + TOKEN)
NOTICE = "<br />\n<b>Notice</b>: Undefined index: a & b in <b>/var/www/oai.php</b> on line <b>7</b><br>\n"
# A control character takes an answer the way of those that are not well-formed.
either_way = pytest.mark.parametrize("spoil", ["", "\x02"], ids=["well-formed", "malformed"])


def read(text, spoil=""):
    body = text if isinstance(text, bytes) else text.replace("</request>", f"{spoil}</request>").encode()
    return read_answer(body, "text/xml; charset=utf-8")


def titles(found):
    return [each.extraction and each.extraction.record["title"] for each in found.entries]


def asked(repository, url):
    return read(repository(Request(url.removeprefix("http://h"))).body)


@pytest.mark.parametrize(
    "text",
    [
        PAGE,
        NOTICE + PAGE,
        PAGE + NOTICE,
        PAGE.replace("<record>", NOTICE + "<record>"),
        PAGE.replace("<resumptionToken", NOTICE + "<resumptionToken"),
        PAGE.replace("Статья", "Ста\x00\x08&#2;&#x1;\uffffтья"),
        PAGE.replace("Статья ", "Статья\x0b&nbsp;"),
        PAGE.replace("UTF-8", "ISO-8859-1"),
        PAGE.replace(' xmlns:dc="http://purl.org/dc/elements/1.1/"', ""),
        PAGE.replace("</record>", ""),
        PAGE.replace("<record>", ""),
        PAGE.replace('cursor="100"', "cursor=100"),
        PAGE.replace("next%26page", "\n  <![CDATA[next%26page]]> "),
        PAGE.replace("</ListRecords>", "").replace("<resumptionToken", "</ListRecords><resumptionToken"),
        PAGE.replace("<OAI-PMH xmlns", "<o:OAI-PMH xmlns:o").replace("</OAI", "</o:OAI"),
        codecs.BOM_UTF8 + PAGE.encode(),
        PAGE.encode("utf-16"),
        PAGE.encode().replace(b"</request>", b"\xd0</request>"),
    ],
    ids=range(18),
)
def test_a_spoilt_answer_loses_nothing(text):
    found = read(text)
    assert titles(found) == ["Статья 1", "Статья 2", "Статья 3"]
    assert (found.token, found.complete_list_size) == ("next%26page", 250)
    assert (found.verb, found.response_date) == ("ListRecords", "2024-03-01T12:00:00Z")
    assert (found.entries[1].identifier, found.entries[1].datestamp) == ("oai:x:2", "2024-01-02")
    assert pickle.loads(pickle.dumps(found)) == found


@pytest.mark.parametrize(
    ("written", "title"),
    [
        ("R&D in caf&eacute;s &what; 1 &#x3c; 2", "R&D in cafés &what; 1 < 2"),
        ("p < 0.05 and x<y", "p < 0.05 and x<y"),
        ("One<br>two <i>three", "One two three"),
        ("CO<sub>2</sub> in <i>air</i>", "CO2 in air"),
        ("&amp;lt;i&amp;gt;Pinus&amp;lt;/i&amp;gt; &amp;amp; oak", "Pinus & oak"),
        ("<![CDATA[Never closed", "Never closed"),
        ("<![CDATA[</record><resumptionToken/> & co]]>", "</record><resumptionToken/> & co"),
        ("Arrow <!-- never closed", "Arrow <!-- never closed"),
    ],
)
@either_way
def test_markup_in_a_value_is_text(written, title, spoil):
    found = read(answer(titled(1) + titled(2, written) + titled(3, "<![CDATA[A]]><!-- b -->") + TOKEN), spoil)
    assert (titles(found), found.token) == (["Статья 1", title, "A"], "next%26page")


@pytest.mark.parametrize(
    ("bad", "fault"),
    [
        (entry("oai:x:2", "<dc:title>Open<dc:creator>A</dc:title>"), "malformed"),
        (titled(2).partition("тья")[0], "malformed"),
        (entry("oai:x:2", "<a>" * 5000 + "</a>" * 5000), "malformed"),
        (entry("oai:x:2", "<dc:title> </dc:title><dc:creator>A</dc:creator>"), "no title"),
        (f"<record>{header('oai:x:2')}</record>", "no metadata"),
    ],
    ids=range(5),
)
def test_a_bad_record_is_named_and_costs_no_other(bad, fault):
    found = read(answer(titled(1) + bad + titled(3) + bad + TOKEN))
    assert (titles(found), found.token) == (["Статья 1", None, "Статья 3", None], "next%26page")
    assert found.entries[1].identifier == "oai:x:2"
    assert fault in found.entries[1].fault


@either_way
def test_an_answer_cut_anywhere_is_never_the_end_of_a_list(spoil):
    whole = PAGE.replace("</request>", f"{spoil}</request>").rstrip().encode()
    for length in range(len(whole)):
        with pytest.raises(NotOai):
            read(whole[:length])


@pytest.mark.parametrize(
    "text",
    [
        PAGE.partition("<resumptionToken")[0] + NOTICE + "</OAI-PMH>",
        PAGE.partition("%26page")[0] + "</ListRecords></OAI-PMH>",
        PAGE.partition("Статья 3")[0] + answer('<error code="noRecordsMatch"/>'),
    ],
    ids=range(3),
)
def test_nor_is_one_whose_server_failed_and_went_on_writing(text):
    with pytest.raises(NotOai, match="cut short"):
        read(text)


def test_random_damage_to_one_record_leaves_the_others_and_the_token():
    chance = random.Random(14)
    pieces = [
        "<",
        ">",
        "&",
        "</",
        "<![CDATA[",
        "]]>",
        "<!--",
        "-->",
        "<?",
        '"',
        "\x01",
        "<x>",
        "</record>",
        "",
    ]
    for _ in range(1500):
        bad = titled(2, more="<dc:creator>Иванов</dc:creator>")
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(bad))
            bad = bad[:at] + chance.choice(pieces) + bad[at + chance.choice([0, 0, 1, 9]) :]
        found = read(answer(titled(1) + bad + titled(3) + TOKEN))
        assert (titles(found)[0], titles(found)[-1], found.token) == (
            "Статья 1",
            "Статья 3",
            "next%26page",
        ), bad


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("<html><body>&lt;OAI-PMH&gt;</body></html>", "a web page"),
        ('{"error": 1}', "not OAI-PMH"),
        ("<OAI-PMH><responseDate>2024</responseDate></OAI-PMH>", "neither a result nor an error"),
    ],
)
def test_what_is_no_answer_says_so(text, words):
    with pytest.raises(NotOai, match=words):
        read(text)


def test_an_answer_has_a_limit(monkeypatch):
    monkeypatch.setattr(answers, "MAX_BYTES", 2**20)
    with pytest.raises(NotOai, match="larger than 1 MB"):
        read(PAGE + " " * 2**20)


@either_way
@pytest.mark.parametrize(
    "token", ["", "<resumptionToken/>", '<resumptionToken cursor="x">\n </resumptionToken>']
)
def test_the_end_of_a_list(token, spoil):
    found = read(answer(titled(1) + token), spoil)
    assert (found.token, found.error_code, len(found.entries)) == (None, None, 1)


@either_way
def test_errors_and_headers(spoil):
    failed = read(answer('<error code="badResumptionToken">It has expired</error>'), spoil)
    assert (failed.verb, failed.error_code) == ("ListRecords", "badResumptionToken")
    assert read(answer("<error/>"), spoil).error_code == "unknown"
    listed = read(answer(header("a") + header("b", ' status="deleted"') + TOKEN, "ListIdentifiers"), spoil)
    assert [(each.identifier, each.is_deleted, each.fault, each.extraction) for each in listed.entries] == [
        ("a", False, None, None),
        ("b", True, None, None),
    ]


def test_entities_are_neither_expanded_nor_fetched(tmp_path):
    (secret := tmp_path / "secret").write_text("SECRET")
    with serve(lambda request: Response(200, '<!ENTITY far "SECRET">')) as server:
        doctype = (
            f'<!DOCTYPE OAI-PMH SYSTEM "{server.url}/dtd" [<!ENTITY a "SECRET"><!ENTITY b "&a;&a;">'
            f'<!ENTITY file SYSTEM "{secret.as_uri()}">]>'
        )
        found = read(answer(titled(1, "x &b; &file; &far;")).replace("<OAI-PMH", doctype + "<OAI-PMH"))
    assert (titles(found), server.paths) == (["x &b; &file; &far;"], [])


@pytest.mark.parametrize("granularity", [SECONDS, DAYS])
def test_every_verb_against_a_live_repository(granularity):
    repository, endpoint = Repository(4, granularity=granularity), "http://h/oai"
    names = [repository.add(*ojs_article(number), sets=[f"les:{number % 2}"]) for number in range(10)]
    repository.delete(names[5])
    about = asked(repository, requests.identify(endpoint)).identify
    assert about == Identify(granularity)
    assert asked(repository, requests.list_sets(endpoint)).verb == "ListSets"
    pages = [asked(repository, requests.list_records(endpoint))]
    while pages[-1].token:
        pages.append(asked(repository, requests.resume(endpoint, "ListRecords", pages[-1].token)))
    with serve(repository) as server:
        held = judged(f"{server.url}/oai")
    entries = [each for page in pages for each in page.entries]
    assert {each.identifier: each.is_deleted for each in entries} == {name: not held[name] for name in held}
    assert [page.complete_list_size for page in pages] == [10, 10, 10]
    assert titles(asked(repository, requests.get_record(endpoint, names[2]))) == ["Рост сосны на участке 2"]
    since = requests.with_margin(pages[0].response_date, about.granularity)
    news = asked(repository, requests.list_identifiers(endpoint, "les:1", since))
    assert [each.identifier for each in news.entries] == [names[5]]
    assert asked(repository, requests.list_records(endpoint, "les:0", since)).error_code == "noRecordsMatch"
