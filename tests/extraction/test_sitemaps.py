"""Reading the entries of a sitemap."""

import pytest

from moluch_crawler.extraction.pages import Download, ExtractionOptions
from moluch_crawler.extraction.sitemaps import SitemapPage
from moluch_crawler.extraction.sites import ANY_SITE

A = "http://127.0.0.1/a"


def entries_of(text, encoding="utf-8"):
    download = Download("http://127.0.0.1/sitemap.xml", text.encode(encoding))
    return SitemapPage(download, ANY_SITE, ExtractionOptions()).entries


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'/>", {}),
        (f"<s:urlset><s:url><s:lastmod>2020</s:lastmod><s:loc>{A}</s:loc></s:url></s:urlset>", {A: "2020"}),
        (f"<urlset><url><loc><![CDATA[{A}?b&c]]></loc></url></urlset>", {f"{A}?b&c": ""}),
        (f"<urlset><url><loc>{A}?b&amp;copy=&#1103;</loc></url></urlset>", {f"{A}?b&copy=я": ""}),
        (f"<urlset><!-- <url><loc>{A}2</loc></url> --><url><loc> /a </loc></url></urlset>", {A: ""}),
        (f"<urlset><url><image:loc>{A}.png</image:loc><loc>{A}</loc></url></urlset>", {A: ""}),
        ("<urlset><url><loc/></url><url><loc></loc></url><url/></urlset>", {}),
    ],
)
def test_a_sound_sitemap_has_no_fault(text, urls, encoding):
    assert entries_of(text, encoding) == (False, urls, None, True)


@pytest.mark.parametrize(
    "text",
    [
        f"<urlset><url><loc>{A}</loc></url><url><loc>{A}2<br /><b>Fatal error</b>",
        f"<urlset><url><loc><b>Warning</b>: no host /b</loc></url><url><loc>{A}</loc></url></urlset>",
        f"{A}\n<br /><b>Fatal error</b>",
    ],
)
def test_a_broken_sitemap_gives_its_whole_urls_only(text):
    entries = entries_of(text)
    assert (list(entries.urls), entries.is_whole) == ([A], False)
