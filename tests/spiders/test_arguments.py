import pytest

from moluch_crawler.errors import WrongUsage
from moluch_crawler.spiders.moluch import MoluchSpider


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({"year": "2018"}, "Did you mean years"),
        ({"follow": "any"}, "It takes: start_url"),
        ({"years": "2019-2016"}, "lower end first"),
        ({"years": "18"}, "2016-2019"),
        ({"issues": "0"}, "230-240"),
        ({"years": ""}, "has no value"),
        ({"refresh": "yes"}, "all, failed"),
        ({"full_text": "maybe"}, "Choose one of"),
        ({"topic": "и, или"}, "no word to look for"),
        ({"start_url": "ftp://example.org/"}, "not a URL"),
        ({"seeds": "no-such-file.txt"}, "cannot be read"),
        ({"accept_drift": "keyword"}, "Did you mean keywords"),
    ],
)
def test_a_wrong_argument_names_the_valid_choices(given, advice):
    with pytest.raises(WrongUsage, match=advice):
        MoluchSpider(**given)


def test_arguments_as_people_type_them():
    arguments = MoluchSpider(
        order=" DFS", years="2016 – 2017; 2012,", issues=237, _job="from Scrapyd"
    ).arguments
    assert (arguments.order, list(arguments.years), list(arguments.issues)) == (
        "dfs",
        [2012, 2016, 2017],
        [237],
    )


def test_the_default_start_is_the_archive():
    assert MoluchSpider().start_urls == ["https://moluch.ru/archive/"]
