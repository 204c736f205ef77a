"""Other ways to do the job. Each takes the start address and a JSON lines file to write."""

import re

ARCHIVE = re.compile(r"/archive/(?:\d+/(?:\d+/)?)?$")
ARTICLE = re.compile(r"/archive/\d+/\d+/$")
CONCURRENCY = 16
SELECTORS = {
    "title": "div.page_header h1",
    "authors": "div.j_des span[itemprop=author]",
    "section": "div.j_des span[itemprop=articleSection]",
    "abstract": "div[itemprop=articleBody] > p > em",
    "keywords": "span[itemprop=keywords]",
    "year": "span[itemprop=issueNumber]",
}
"""The paper's own."""


def record_by_parsel(url, page):
    return {"url": url} | {name: page.css(css).xpath("string()").getall() for name, css in SELECTORS.items()}
