import pytest
from scrapy.http import HtmlResponse

from moluch_crawler.extensions.responses import download_of
from moluch_crawler.extraction.pages import ExtractionOptions
from moluch_crawler.extraction.sites import ANY_SITE

SITE = "http://example.test"


def read(html, headers=None):
    return ANY_SITE.page_object(
        download_of(HtmlResponse(f"{SITE}/dir/page", body=html.encode(), headers=headers)),
        ExtractionOptions(),
    )


def links(html, headers=None):
    found = read(html, headers).links
    return {link.url.removeprefix(SITE): link for link in found}


def test_links_come_in_page_order_once_each():
    html = """<base href="/base/"><meta http-equiv=Refresh content="0; URL='moved'"><link rel=next href=next>
    <a href=z><img alt=Cover></a><a href=" /a#x ">A</a><a href=#top>Up</a><a href=x.pdf>PDF</a><a>None</a>
    <a href rel>Empty</a><a href=z>The <b>long</b>er title</a><map><area href=../m></map>
    <iframe src=f></iframe>
    <a rel="ugc NoFollow" href=no>No</a><template><a href=hidden>Hidden</a></template>"""
    found = links(html)
    assert list(found) == ["/base/moved", "/base/z", "/a", "/m", "/base/f", "/base/next"]
    assert found["/base/z"].text == "The longer title"


def test_frames_are_links():
    assert list(links("<frameset><frame src=menu><frame src=/main></frameset>")) == ["/dir/menu", "/main"]


def test_context_is_the_nearest_words_of_the_same_passage():
    before, after = (" ".join(f"{side}{n}" for n in range(30)) for side in "ba")
    found = links(
        f"<p>{before} <a href=/long>x</a> {after}</p>"
        "<ul><li><a href=/cats>1</a> on cats<li><a href=/bare>2</a></ul>"
        "<table><tr><td>Prime numbers<td><a href=/row>Abstract</a><tr><td>Other</table>"
    )
    assert found["/long"].context.split() == before.split()[-12:] + after.split()[:12]
    assert [found[path].context for path in ("/cats", "/bare", "/row")] == ["on cats", "", "Prime numbers"]


@pytest.mark.parametrize(
    ("head", "header", "follows"),
    [
        ("<meta name=ROBOTS content='noindex,NOFOLLOW'>", "", False),
        ("<meta name=robots content=none>", "", False),
        ("<meta name=moluch-crawler content=nofollow>", "", False),
        ("<meta name=googlebot content=nofollow>", "", True),
        ("<meta name=robots content='noindex, max-image-preview: none'>", "", True),
        ("", "noindex, nofollow", False),
        ("", "max-snippet: 20, nofollow", False),
        ("", "googlebot: noindex, nofollow", True),
        ("", "googlebot: noindex, moluch-crawler: nofollow", False),
    ],
)
def test_nofollow_for_a_whole_page(head, header, follows):
    assert bool(links(f"{head}<a href=/a>A</a>", {"X-Robots-Tag": header})) == follows


def test_the_text_leaves_menus_out_unless_there_is_nothing_else():
    menu = (
        "<title>T</title><h1>T</h1><div><a href=/a>Home</a> | <a href=/b>About</a></div><script>x()</script>"
    )
    prose = "<p>One two three four five <a href=/c>six</a> seven eight nine ten eleven.</p>"
    assert read(menu + prose).text.split() == (
        ["One", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven."]
    )
    assert read(menu).text.split() == ["Home", "About"]
