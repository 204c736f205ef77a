"""Small webs for the topical tests."""

from moluch_crawler.scheduler import topical
from moluch_crawler.scheduler.topical import gather


def page(text="", **links):
    """Each link is `key="anchor"` or `key=("anchor", "words around it")`."""
    return gather(
        "", text, [(key, *((link, "") if isinstance(link, str) else link)) for key, link in links.items()]
    )


class Crawl:
    """Keeps the scores as the queue's table would."""

    def __init__(self, order, topic=None, is_listing=None):
        self.scorer = topical.make_scorer(order, topic, is_listing)
        self.scores = {}

    def fetch(self, key, evidence, is_start=False):
        self.scorer.learn(key, evidence, is_start)
        self.scores.pop(key, None)
        self.scores.update(self.scorer.changes())
        return self

    def best(self):
        return max(self.scores, key=self.scores.get)
