import pytest

from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.moluch import extract
from tests.extraction.moluch.redesign import URL, Redesign


@pytest.mark.parametrize("url", [URL, "file:///saved/page.html"])
def test_every_way_to_build_the_page_gives_its_record(url):
    for seed in range(250):
        page = Redesign(f"{seed} {url}")
        extraction = extract(Document(page.html, url), full_text=True)
        assert {name: extraction.record[name] for name in page.expected} == page.expected, page.choices
        assert extraction.disagreements == (), page.choices
