"""Exit 0 means complete for `crawl journal` too, by each strategy, under a seeded mix of faults."""

import re
from datetime import timedelta
from random import Random

import pytest

from tests.spiders.any_journal.crawling import Harvest
from tests.testsite import faults, serve
from tests.testsite.ojs import OjsHost, OjsJournal

LES = "/index.php/les"
STRATEGIES = {"oai": {}, "sitemap": {"has_oai": False}, "links": {"has_oai": False, "has_sitemap": False}}
FAULTS = {
    "500": faults.status(500),
    "404": faults.status(404),
    "soft-404": faults.soft_404(),
    "maintenance": faults.maintenance(),
    "bot-check": faults.bot_check(),
    "cut": faults.cut_before("length"),
    "cut-before-chunks": faults.cut_before("chunked"),
}
TARGETS = (
    "verb=",
    "verb=List",
    "/sitemap",
    "/issue/archive",
    r"/issue/view/\d*[13579]$",
    "/issue/view/",
    r"/article/view/\d*[27]$",
    r"/article/view/\d\d$",
)


@pytest.mark.parametrize("seed", [1, 4])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_under_any_mix_of_faults_a_run_is_complete_or_fails(tmp_path, strategy, seed):
    rng = Random(f"{strategy} {seed}")
    journal = OjsJournal("les", 12, 4, **STRATEGIES[strategy])
    host, history = OjsHost(journal), []

    def crawl(**values):
        """Return the run, and the articles that are not stored."""
        run = Harvest(tmp_path, server, LES, **values)
        titles = {record["title"] for record in run.records}
        assert titles <= set(map(journal.title_of, journal.articles)), history
        return run, [each for each in journal.articles if journal.title_of(each) not in titles]

    with serve(host) as server:
        if rng.random() < 0.3:
            crawl(CLOSESPIDER_PAGECOUNT=rng.randint(2, 10))
        for _ in range(2):
            mix = [(rng.choice(sorted(FAULTS)), target) for target in rng.sample(TARGETS, rng.randint(1, 4))]
            history.append(mix)
            for name, target in mix:
                server.faults.add(
                    FAULTS[name], on=lambda request, target=target: bool(re.search(target, request.path))
                )
            run, lost = crawl()
            if lost and not run.problems:
                # An isolated dead link may pass, with a warning that names it.
                assert len(lost) == 1, history
                assert f"/article/view/{lost[0]} " in " ".join(run.row.notes), history
            server.faults.clear()
            host.now += timedelta(days=7)
            host.publish("les", issue=rng.randint(1, max(journal.issues) + 1), count=2)
        run, lost = crawl()
        assert (run.problems, lost) == ([], []), history
