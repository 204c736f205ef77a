"""Exit 0 means complete: each way of falling short fails the run, and a plain run on the healed site mends it."""

from datetime import date
from random import Random

import pytest

from moluch_crawler import open_collection
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.store.database import Database
from moluch_crawler.store.tables import listings
from tests.support.commands import comparable, read_jsonl
from tests.support.runs import run_spider
from tests.testsite import Journal, faults, serve
from tests.testsite.fault_plan import is_article


class Site:
    def __init__(self, server, folder):
        self.server, self.folder, self.faults = server, folder, server.faults

    def has(self, **options):
        usual = {"issues": 4, "articles_per_issue": 6, "shape": "small", "shown_at_first": 3}
        self.journal = self.server.site = Journal(**usual | options)
        return self.journal

    def crawl(self, **values):
        """Returns why the run fails, if it does."""
        before = len(self.server.requests)
        self.outcome = run_spider(MoluchSpider, self.folder, start_url=self.server.start_url, **values)
        self.requests = len(self.server.requests) - before
        return " ".join(self.outcome.problems)

    def stored(self):
        path = self.folder / "articles.jsonl"
        return comparable(read_jsonl(path)) if path.exists() else []

    def right(self):
        return comparable(self.journal.records(self.server.url))

    def status(self):
        with open_collection(self.folder) as collection:
            return collection.status()

    def findings(self):
        return [f"{each.grade} {each}" for each in self.status().crawls[0].audit.findings]

    def heal(self):
        self.faults.clear()
        self.journal.hiding, self.journal.slugs_in = None, ()

    def paths(self, issue, *places):
        ids = list(self.journal.article_ids(issue))
        return [self.journal.path(ids[place]) for place in places]


@pytest.fixture
def site(tmp_path):
    with serve(Journal(issues=1)) as server:
        yield Site(server, tmp_path)


def guesses_answer(fault, issues=(1, 2)):
    def spoil(site):
        site.journal.unlisted_issues = issues
        site.faults.add(fault, on=list(map(site.journal.issue_path, issues)))

    return spoil


def switch(**options):
    return lambda site: vars(site.journal).update(options)


def articles_answer(fault):
    return lambda site: site.faults.add(fault, on=site.paths(2, 1, 4))


def three_in_four_are_dead(site):
    def chooses(request):
        return is_article(request) and int(request.route.split("/")[3]) % 4

    site.faults.add(faults.status(404), on=chooses)


def robots_disallow_articles(site):
    site.faults.robots = "User-agent: *\nDisallow: /archive/*/1"


def another_articles_page(site):
    site.faults.add(faults.page_of(site.journal, *site.paths(1, 0)), on=site.paths(3, 2))


def a_listing_omits(*places):
    def spoil(site):
        def omit(request, response):
            for path in site.paths(1, *places):
                response.body = response.body.replace(path.encode(), b"#")
            return response

        site.faults.add(omit, on=[site.journal.issue_path(1)])

    return spoil


FAULTS = {
    "captcha": (guesses_answer(faults.captcha_redirect()), "showcaptcha"),
    "captcha-past-the-last": (guesses_answer(faults.captcha_redirect(), (4,)), "may be an issue"),
    "skeleton": (guesses_answer(faults.skeleton()), "a spinner"),
    "skeleton-past-the-last": (guesses_answer(faults.skeleton(), (4,)), "a spinner"),
    "passing-404": (guesses_answer(faults.status(404)), "/archive/1/ was not read (HTTP 404"),
    "button": (switch(hiding="button", hiding_in=[1]), "run again with -a browser=1"),
    "count": (switch(hiding="scroll", states_count=True), "states 6 articles and shows 3"),
    "spinner": (switch(hiding="spinner", hiding_in=[4]), "run again with -a browser=1"),
    "dead": (three_in_four_are_dead, "listed articles not stored"),
    "robots": (robots_disallow_articles, "robots.txt"),
    "slugs": (switch(slugs_in=[4]), "unknown shape"),
    "another-page": (another_articles_page, "another article"),
    "cut-before-gzip": (articles_answer(faults.cut_before("gzip", 0.8)), "cut short"),
    "cut-before-chunks": (articles_answer(faults.cut_before("chunked", 0.8)), "cut short"),
    "cut-before-measured": (articles_answer(faults.cut_before("length", 0.8)), "cut short"),
    "page-numbers": (a_listing_omits(2, 3), "no article is stored for pages"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_the_run_and_a_plain_one_mends_it(site, name):
    spoil, evidence = FAULTS[name]
    site.has()
    spoil(site)
    assert evidence in site.crawl()
    assert all(record in site.right() for record in site.stored())
    site.heal()
    assert (site.crawl(), site.findings()) == ("", [])
    assert site.stored() == site.right()


@pytest.mark.parametrize("seed", range(8))
def test_under_any_mix_of_faults_a_run_is_complete_or_fails(site, seed):
    rng = Random(seed)
    site.has(seed=seed, layout=rng.choice(["old", "new-meta", "new-bare"]), similar_links=rng.choice([0, 3]))
    if rng.random() < 0.4:
        assert site.crawl(CLOSESPIDER_PAGECOUNT=rng.randint(2, 25)) == ""
    for _ in range(2):
        site.heal()
        for name in rng.sample(sorted(FAULTS), rng.randint(1, 4)):
            FAULTS[name][0](site)
        problems = site.crawl(order=rng.choice(["bfs", "dfs"]))
        assert all(record in site.right() for record in site.stored())
        if not problems:
            # An isolated loss may pass, with a warning that names it.
            lost = [record["url"] for record in site.right() if record not in site.stored()]
            assert len(lost) <= 1
            assert all(url in " ".join(site.findings()) for url in lost)
    site.heal()
    assert site.crawl() == ""
    assert site.stored() == site.right()


@pytest.mark.parametrize("how", ["tabs", "limit", "script-paths", "script-ids"])
def test_what_can_be_followed_is(site, how):
    site.has(issues=2, rest_behind=how, states_count=how != "script-ids", layout="new-bare")
    assert (site.crawl(), site.findings()) == ("", [])
    assert site.stored() == site.right()


def test_the_second_index_leads_past_the_numbers_that_are_tried(site):
    journal = site.has(issues=1, second_index=True)
    journal.unlisted_issues = [journal.publish_issue(skip=4)]
    site.crawl()
    assert site.stored() == site.right()


def test_a_healthy_site_raises_nothing_and_its_open_issue_gains_its_pages(site):
    journal = site.has(
        issues=5, articles_per_issue=12, special_issues=[3], front_matter=2, unpaginated_issues=[5]
    )
    assert (site.crawl(), site.findings()) == ("", [])
    journal.unpaginated_issues = [journal.publish_issue(articles=9)]
    assert (site.crawl(), site.findings()) == ("", [])
    assert site.requests <= 9 + 12 + 12
    assert site.stored() == site.right()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda site: site.faults.add(faults.status(404), on=site.paths(1, 2)),
        guesses_answer(faults.status(404), (1,)),
        a_listing_omits(2),
    ],
    ids=["dead-link", "missing-number", "gap"],
)
def test_an_isolated_loss_is_a_warning_and_is_mended_too(site, spoil):
    site.has(issues=5)
    spoil(site)
    assert site.crawl() == ""
    [finding] = site.findings()
    assert finding.startswith("warning issue 1")
    site.heal()
    assert (site.crawl(), site.findings(), site.stored()) == ("", [], site.right())


def test_a_small_issue_and_unlisted_articles_are_evidence(site):
    site.has(issues=3, articles_per_issue=9)
    a_listing_omits(*range(2, 9))(site)
    assert "it has 2 articles, and its neighbours about 9" in site.crawl()
    site.heal()
    site.journal.linked_only = 2
    assert "issue 1 (9 stored): other pages link to 2 articles that it does not list" in site.crawl()


def test_an_accepted_shortfall_fails_no_more_until_it_grows(site):
    journal = site.has(hiding="button", hiding_in=[4], states_count=True)
    assert "issue 4" in site.crawl(accept_shortfall="3")
    assert site.crawl(accept_shortfall="4") == site.crawl() == ""
    assert [each.issue for each in site.status().incomplete_issues] == [4]
    journal.add_article(4)
    assert "states 7 articles and shows 3" in site.crawl()


def test_listings_that_go_blind_fail_an_update(site):
    journal = site.has()
    site.crawl()
    journal.publish_issue()
    site.faults.add(faults.answer(faults.Response(200, "<h1>Выпуск №1</h1>")), on="issues")
    assert "shows 0 of the 6 that it has listed" in site.crawl()
    site.heal()
    assert (site.crawl(), site.stored()) == ("", site.right())


def test_listings_that_were_read_with_no_audit_are_read_again_once(site):
    site.has(issues=6, hiding="button", hiding_in=[1])
    site.crawl()
    with Database(site.status().database) as database:
        database.change(listings.delete())
    site.heal()
    assert (site.crawl(), site.stored()) == ("", site.right())
    assert site.crawl() == ""
    assert site.requests <= 12


def test_a_moved_article_is_followed_and_a_reused_id_erases_nothing(site):
    journal = site.has()
    site.crawl()
    moved, reused, retitled = (max(journal.article_ids(issue)) for issue in (1, 2, 4))
    old = journal.record(reused, site.server.url)
    journal.move(moved, 4)
    journal.reuse_id(reused, 4)
    journal.correct(retitled, title="Совсем иная работа по прежнему адресу")
    for refresh in (None, "all"):
        assert site.crawl(refresh=refresh) == ""
        assert site.stored() == comparable([*journal.records(site.server.url), old])
    assert site.outcome.corrected == 0


def test_a_refresh_keeps_a_withdrawn_article_and_takes_no_date_of_access_for_a_correction(site):
    journal = site.has(layout="new-bare", today=date(2026, 1, 5), badge="Выбор редакции")
    site.crawl()
    before = site.stored()
    assert before == site.right()
    journal.today, journal.withdrawn = date(2026, 2, 6), [min(journal.article_ids(2))]
    assert (site.crawl(refresh="all"), site.outcome.corrected, site.stored()) == ("", 0, before)
    [finding] = site.findings()
    assert "1 article withdrawn" in finding


def test_an_issues_own_page_decides_its_year(site):
    site.has(issues=9, articles_per_issue=2, years=(2015, 2017), misdated_issues=[3, 5, 6])
    assert site.crawl(years=2016) == ""
    assert site.stored() == [record for record in site.right() if record["year"] == 2016]


def test_complete_comes_with_the_source_of_the_count(site):
    def audit_line(**arguments):
        problems = site.crawl(**arguments)
        return site.status().crawls[0].audit.summary(is_complete=not problems)

    journal = site.has(states_count=True, sitemap="plain")
    title = journal.records(site.server.url)[0]["title"]
    assert "complete" not in audit_line(match=title)
    source = "the tables of contents and the stated count of 4 issues and the sitemap"
    assert audit_line() == f"4 issues checked, complete according to {source}"
    site.faults.add(faults.status(500), on=[journal.path(journal.add_article(1))])
    assert audit_line() == f"4 issues checked, 1 shortfall, compared with {source}"


def test_nothing_is_called_complete_or_filled_unchecked(site):
    site.has(layout="new-citation")
    site.crawl(CLOSESPIDER_ITEMCOUNT=3)
    status = site.status()
    assert status.articles
    assert (status.crawls[0].audit, status.filled["author_ids"]) == (None, 0)
