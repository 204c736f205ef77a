import gzip
import re
import tracemalloc
from collections import Counter
from urllib.parse import urljoin

import pytest
from parsel import Selector

from moluch_crawler.record import ALL_FIELDS
from tests.testsite import LAYOUTS, Journal, Request

BASE = "http://127.0.0.1"


def get(journal, path, **headers):
    return journal(Request(path, {name.replace("_", "-"): value for name, value in headers.items()}))


def select(journal, path):
    return Selector(get(journal, path).body.decode())


def plain(text):
    return " ".join(text.replace("\ufeff", "").replace("\u2011", "-").split())


def links(journal, path):
    return re.findall(r'<a href="(/archive/(?:\d+/)*\d*(?:\?page=\d+)?)"', get(journal, path).body.decode())


def walk(journal):
    queue = ["/archive/"]
    for path in queue:
        queue += [link for link in dict.fromkeys(links(journal, path)) if link not in queue]
    return set(queue)


def paths(journal):
    return {journal.path(article_id) for article_id in journal.article_ids()}


def test_the_seed_alone_decides_the_journal():
    first, again, other = (Journal(seed, issues=2, articles_per_issue=3) for seed in (1, 1, 2))
    assert first.records(BASE) == again.records(BASE) != other.records(BASE)
    assert get(first, first.path(1004)).body == get(again, again.path(1004)).body


def test_a_huge_journal_has_its_exact_size_and_no_memory_for_an_article():
    tracemalloc.start()
    journal = Journal(issues=613, total=658_350)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 658_350
    assert len(journal) == 658_350
    assert get(journal, "/archive/613/659350/").status == 200
    assert get(journal, "/archive/613/659351/").status == 404


def test_the_papers_selectors_work_on_the_old_layout_with_their_known_faults():
    journal = Journal(issues=3)
    split = 0
    for record in journal.records(BASE):
        html = select(journal, record["url"].removeprefix(BASE))
        assert plain(html.css("div.page_header h1::text").get()) == record["title"]
        people = html.css("div.j_des span[itemprop=author]::text").getall()
        assert people == record["authors"] + record["supervisors"]
        assert html.css("div.j_des span[itemprop=articleSection]::text").get() == record["section"]
        assert html.css("span[itemprop=keywords]::text").get("") == ", ".join(record["keywords"])
        label = html.css("span[itemprop=issueNumber]::text").get()
        assert re.fullmatch(rf"№{record['number']} \({record['issue']}\) \w+ {record['year']} г\.", label)
        lead = plain(html.css("div[itemprop=articleBody] > p > em::text").get(""))
        assert record["abstract"] is None or (lead and record["abstract"].startswith(lead))
        split += lead == "В"
    assert split


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_page_shows_all_that_its_record_holds(layout):
    journal = Journal(issues=2, layout=layout)
    for record in journal.records(BASE, full_text=True):
        assert set(record) == set(ALL_FIELDS) - {"fetched_at"}
        html = select(journal, record["url"].removeprefix(BASE))
        shown = plain(html.xpath("string(//body)").get())
        unseen = {"url", "published", "language", "source", "type", "issn", "publisher"}
        for name in set(record) - unseen - {"author_ids", "authors"}:
            for value in record[name] if isinstance(record[name], list) else [record[name] or ""]:
                assert plain(str(value)) in shown, name
        assert all(word in shown for author in record["authors"] for word in author.split())
        linked = html.css("h1 ~ * a::attr(href), .j_des a::attr(href)").re(r"/authors/(\d+)")
        assert linked[: len(record["authors"])] == [n for n in record["author_ids"] if n]


@pytest.mark.parametrize("layout", ["new-bare", "new-citation"])
def test_the_bare_layouts_give_no_hint(layout):
    journal = Journal(layout=layout)
    assert not re.search(
        rb"itemprop|<meta (?!charset)|canonical|j_des", get(journal, journal.path(1001)).body
    )


def test_the_default_journal_holds_every_awkward_case():
    records = Journal().records(BASE)
    names = "\n".join(name for record in records for name in record["authors"])
    assert all(re.search(odd, names) for odd in (r"\w-\w", "оглы", "кызы", r"\(\w+\)"))
    for name in ("abstract", "keywords", "supervisors", "abstract_en", "volume"):
        assert {bool(record[name]) for record in records} == {True, False}
    for form in (r"С\. [\d-]+\.$", "дата обращения", "непосредственный"):
        assert any(re.search(form, record["citation"]) for record in records)
    assert any(" / " in record["title"] for record in records)
    assert 100 < len({record["title"] for record in records}) < 120
    assert {record["year"] for record in records} == {2017, 2018, 2019}


def test_keywords_go_in_and_out_of_fashion():
    records = Journal(issues=2, articles_per_issue=300, shape="small", years=(2010, 2011)).records(BASE)
    counts = Counter((record["year"], word) for record in records for word in record["keywords"])
    assert counts[2011, "нейронная сеть"] > 3 * counts[2010, "нейронная сеть"]
    assert counts[2010, "бухгалтерский учёт"] > 3 * counts[2011, "бухгалтерский учёт"]
    assert {record["year"] for record in records if not record["published"]} == {2010}


def test_given_contents_fill_the_articles_and_stay_text():
    given = {"title": "О <b>\u00adтегах\n", "abstract": None, "keywords": ["а, б", "в."], "section": "Разное"}
    journal = Journal(issues=1, contents=[given])
    (record,) = journal.records(BASE)
    assert [record[name] for name in given] == ["О <b>тегах", None, ["а", "б", "в"], "Разное"]
    assert select(journal, "/archive/1/").css(".j_article_h > a::text").get() == "О <b>тегах"


def test_paging_leads_to_every_listed_article():
    options = {"unlisted_issues": {2}, "missing_issues": {4}, "index_page_size": 2, "issue_page_size": 2}
    journal = Journal(articles_per_issue=5, shape="small", **options)
    found = walk(journal)
    assert {"/archive/?page=2", "/archive/1/?page=3"} <= found
    assert paths(journal) - found == set(map(journal.path, journal.article_ids(2)))
    statuses = [get(journal, path).status for path in ("/archive/2/", "/archive/4/", "/archive/?page=3")]
    assert statuses == [200, 404, 404]


@pytest.mark.parametrize("kind", ["plain", "index", "gzip"])
def test_hidden_articles_are_reached_only_in_their_own_way(kind):
    journal = Journal(issues=2, articles_per_issue=5, linked_only=2, sitemap_only=1, sitemap=kind)
    assert paths(journal) & set(links(journal, "/archive/1/")) == {"/archive/1/1001/", "/archive/1/1002/"}
    assert paths(journal) - walk(journal) == {"/archive/1/1005/", "/archive/2/1010/"}
    named = re.findall(f"Sitemap: {BASE}(.*)", get(journal, "/robots.txt").body.decode())
    for path in named:
        if "sitemap" in path:
            body = get(journal, path).body
            xml = gzip.decompress(body) if path.endswith(".gz") else body
            named += re.findall(f"<loc>{BASE}(.*)</loc>", xml.decode())
    assert paths(journal) <= set(named)


def test_other_spellings_redirect_to_the_one_address():
    journal = Journal(layout="new-bare", spellings=True, issue_redirects=True)
    assert "/archive/1/" in links(journal, "/archive/")
    redirect = get(journal, "/archive/1/")
    assert (redirect.status, redirect.headers["Location"]) == (308, "/archive/1")
    hrefs = select(journal, "/archive/1").css("a[href*='/1/1001']::attr(href)").getall()
    assert len(set(hrefs)) == 5
    for path in (urljoin(BASE, href).removeprefix(BASE).partition("#")[0] for href in hrefs):
        assert get(journal, path).headers.get("Location", path) == "/archive/1/1001"


@pytest.mark.parametrize(
    ("option", "header", "condition"),
    [("etag", "Etag", "if_none_match"), ("last_modified", "Last-Modified", "if_modified_since")],
)
def test_a_page_answers_304_until_it_is_corrected(option, header, condition):
    journal = Journal(**{option: True})
    path = journal.path(1001)
    known = {condition: get(journal, path).headers[header]}
    assert get(journal, path, **known).status == 304
    journal.correct(1001, title="Исправлено")
    assert "Исправлено" in get(journal, path, **known).body.decode()
    assert journal.record(1001, BASE)["title"] == "Исправлено"


def test_a_journal_grows_and_shrinks_and_leaves_other_articles_alone():
    journal = Journal(issues=2, articles_per_issue=3, shape="small")
    before = journal.records(BASE)
    late, new = journal.add_article(issue=2), journal.publish_issue(articles=2)
    journal.remove(1001)
    assert (journal.path(late), new, len(journal)) == ("/archive/2/1007/", 3, 8)
    assert journal.records(BASE)[:5] == before[1:]
    assert {path for path in walk(journal) if path.count("/") == 4} == paths(journal)
    assert get(journal, "/archive/1/1001/").status == 404


def test_drift_shows_in_pages_and_records_until_it_is_mended():
    journal = Journal()
    well = journal.record(1001, BASE)
    journal.drop_field("section")
    journal.miscite("year")
    drifted = journal.record(1001, BASE)
    assert (drifted["section"], drifted["year"]) == (None, 2017)
    html = get(journal, journal.path(1001)).body.decode()
    assert "— 1999. —" in html
    assert well["section"] not in html
    journal.repair()
    assert journal.record(1001, BASE) == well


def test_the_benchmark_shape():
    journal = Journal(shape="benchmark")
    assert 55_000 < len(get(journal, journal.path(1001)).body) < 65_000
    html = select(journal, journal.path(1001))
    assert (len(html.css("header a")), len(html.css(".similar_articles2 a"))) == (70, 20)


@pytest.mark.parametrize("option", ["layout", "shape", "sitemap"])
def test_a_misspelt_option_gets_the_choices(option):
    with pytest.raises(ValueError, match=f"Unknown {option} 'odd'; choose from"):
        Journal(**{option: "odd"})
