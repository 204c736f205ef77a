"""Pages for the web spider, and its real crawl in this process, which costs far less than a new one."""

from moluch_crawler.spiders.web import WebSpider
from moluch_crawler.store.database import Database
from moluch_crawler.store.visits import fetched_pages
from tests.support.commands import read_jsonl
from tests.support.runs import run_spider


def page(*links, title="A page", text="", head=""):
    """A link is an address, or an address and its anchor."""
    pairs = (link if isinstance(link, tuple) else (link, "more") for link in links)
    items = "".join(f'<li><a href="{href}">{anchor}</a>' for href, anchor in pairs)
    return f"<html><head><title>{title}</title>{head}</head><body><p>{text}</p><ul>{items}</ul></body></html>"


def paper(title, *links, doi=None, canonical=None):
    tags = {"title": title, "author": "Doe, Jane", "journal_title": "Annals of Tests", "doi": doi}
    head = "".join(
        f'<meta name="citation_{name}" content="{value}">' for name, value in tags.items() if value
    )
    return page(*links, title=title, head=head + (canonical_tag(canonical) if canonical else ""))


def canonical_tag(href):
    return f'<link rel="canonical" href="{href}">'


def asked(server):
    return [path for path in server.paths if path != "/robots.txt"]


def seeds_file(folder, *urls):
    (folder / "seeds.txt").write_text("\n".join(urls), encoding="utf-8")
    return folder / "seeds.txt"


class Crawled:
    def __init__(self, parts):
        self.problems, self.notes, self.fetched = (
            parts.problems,
            parts.notes,
            parts.fetched,
        )
        self.records = read_jsonl(parts.folder.articles_file)
        with Database(parts.folder.database) as database:
            self.pages = list(fetched_pages(database))

    def at(self, ending):
        (found,) = (each for each in self.pages if each["url"].endswith(ending))
        return found


def crawl(folder, start_url=None, spider=WebSpider, **values):
    """A keyword in capitals is a setting, and any other an argument."""
    assert start_url or "seeds" in values, "the default start address is the live site"
    return Crawled(run_spider(spider, folder / "data", start_url=start_url, **values))
