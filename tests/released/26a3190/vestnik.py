"""A journal as a user declared it for this release. It must keep working unchanged."""

from moluch_crawler.spiders.journal import JournalSpider


class Vestnik(JournalSpider):
    name = "vestnik"
    start_urls = ["http://127.0.0.1:28406/issues"]
    listings = r"/issue-\d+\.html$"
    articles = r"/paper\.php\?n=\d+$"
    selectors = {"title": "div.heading", "authors": "i.name", "section": "u"}
