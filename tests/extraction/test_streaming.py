"""The forms of React's streaming that the recorded Next.js journal does not show."""

import json
import re
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moluch_crawler.extraction import moluch
from moluch_crawler.extraction.document import Document
from moluch_crawler.extraction.result import MAX_DEPTH, PageTooComplex
from moluch_crawler.extraction.streaming import may_be_interrupted
from tests.support.shared import SHARED, needs_shared

NEVER_CAME = ("the page is not whole: a part of it never came", None, None)
FAILED = ("the page is not whole: a part of it failed on the server", None, None)


def pending(name="B:0", fallback="<p>Загрузка…</p>"):
    return f'<!--$?--><template id="{name}"></template>{fallback}<!--/$-->'


def failed(digest, fallback="<p>Загрузка…</p>"):
    return f'<!--$!--><template data-dgst="{digest}"></template>{fallback}<!--/$-->'


def segment(content, name="S:0"):
    return f'<div hidden id="{name}">{content}</div>'


def call(function, *arguments):
    return f"<script>${function}({','.join(map(json.dumps, arguments))})</script>"


def read(main, late=""):
    html = f"<!DOCTYPE html><html><head></head><body><main>{main}</main>{late}</body></html>"
    document = Document(html, "https://a.example/")
    assert may_be_interrupted(html.encode()) or not document.interruption
    return document


def shown(document):
    return re.sub(r"<!--.*?-->|<template.*?</template>|</?main>", "", document.tree.css_first("main").html)


@pytest.mark.parametrize(
    "instruction",
    [
        call("RC", "B:0", "S:0"),
        call("RR", "B:0", "S:0", [["/a.css", "default"]]),
        '<script nonce="x">function $RC(a,b){a=document.getElementById(a)};$RC("B:0","S:0")</script>',
        '<script>$RC=function(b,c,e){};$RC("B:9","S:9");\n$RC( "B:0", "S:0" );</script>',
        '<template data-rci="" data-bid="B:0" data-sid="S:0"></template>',
        '<template data-rri="" data-bid="B:0" data-sid="S:0" data-sty="[]"></template>',
    ],
)
def test_each_form_of_instruction_replaces_the_fallback(instruction):
    document = read(f"до{pending()}после", segment("<p>текст</p>") + instruction)
    assert (shown(document), document.interruption) == ("до<p>текст</p>после", None)
    assert document.tree.body.text().count("текст") == 1


def test_ids_may_have_a_prefix_and_instructions_be_attributes():
    late = segment('<template id="app-P:1f"></template>', "app-S:0") + segment("текст", "app-S:1f")
    late += '<template data-rsi="" data-sid="app-S:1f" data-pid="app-P:1f"></template>'
    assert shown(read(pending("app-B:0"), late + call("RC", "app-B:0", "app-S:0"))) == "текст"


_TREES = st.recursive(
    st.sampled_from(["а", "<p>б</p>", "<hr>"]),
    lambda inner: st.tuples(st.sampled_from(["div", "boundary", "segment"]), st.lists(inner, max_size=4)),
)


@given(_TREES, st.randoms(use_true_random=False))
def test_parts_nest_and_come_in_any_order_and_none_may_be_missing(tree, random):
    numbers, late = count(), []

    def render(node):
        """Whole, and streamed."""
        if isinstance(node, str):
            return node, node
        kind, parts = node[0], [render(child) for child in node[1]]
        whole, streamed = ("".join(part[side] for part in parts) for side in (0, 1))
        if kind == "div":
            return f"<div>{whole}</div>", f"<div>{streamed}</div>"
        n = f"{next(numbers):x}"
        place = call("RS", f"S:{n}", f"P:{n}") if kind == "segment" else call("RC", f"B:{n}", f"S:{n}")
        late.append(segment(streamed, f"S:{n}") + place)
        return whole, f'<template id="P:{n}"></template>' if kind == "segment" else pending(f"B:{n}")

    whole, shell = render(("boundary", [tree]))
    random.shuffle(late)
    document = read(shell, "".join(late))
    assert (shown(document), document.interruption) == (whole, None)
    assert read(shell, "".join(late[1:])).interruption == NEVER_CAME


def test_gaps_in_a_dropped_fallback_do_not_count():
    fallback = pending("B:1") + failed("123") + "<!--&--><p>ещё</p><!--/&-->"
    document = read(pending(fallback=fallback) + "после", segment("текст") + call("RC", "B:0", "S:0"))
    assert (shown(document), document.interruption) == ("текстпосле", None)


@pytest.mark.parametrize("body", ["<p>раз</p></div></div><p>два</p>", "<div><p>раз</p><p>два</p>"])
def test_an_authors_unbalanced_html_loses_nothing(body):
    late = segment(f"<div>{body}</div>") + call("RC", "B:0", "S:0") + segment("три", "S:1")
    document = read(pending() + pending("B:1"), late + call("RC", "B:1", "S:1"))
    document.tree.strip_tags(["script"])
    assert (document.tree.css_first("main").text(), document.interruption) == ("раздватри", None)


@pytest.mark.parametrize(
    ("main", "late", "expected"),
    [
        (pending(), segment("текст"), NEVER_CAME),
        (pending(), call("RC", "B:0", "S:0"), NEVER_CAME),
        (pending(), segment(pending()) + call("RC", "B:0", "S:0"), NEVER_CAME),
        (pending(), call("RX", "B:0", "123"), FAILED),
        (pending(), call("RX", "B:0"), FAILED),
        (pending(), '<template data-rxi="" data-bid="B:0" data-dgst="123"></template>', FAILED),
        (pending(), segment(failed("123")) + call("RC", "B:0", "S:0"), FAILED),
        ("<!--$!--><template></template><!--/$-->", "", FAILED),
        ("<!--$!--><p>Загрузка…</p><!--/$-->", "", FAILED),
        (failed("BAILOUT_TO_CLIENT_SIDE_RENDERING", failed("123")), "", FAILED),
    ],
)
def test_a_page_is_not_whole(main, late, expected):
    assert read(main, late).interruption == expected


@pytest.mark.parametrize(
    ("digest", "status", "location"),
    [
        ("NEXT_HTTP_ERROR_FALLBACK;404", 404, None),
        ("NEXT_HTTP_ERROR_FALLBACK;403", 403, None),
        ("NEXT_NOT_FOUND", 404, None),
        ("NEXT_REDIRECT;replace;/а;б?x=1&y=2;307;", 307, "/а;б?x=1&y=2"),
        ("NEXT_REDIRECT;push;https://b.example/;308;", 308, "https://b.example/"),
        ("NEXT_REDIRECT;replace;/a;false", 307, "/a"),
    ],
)
def test_a_late_status_outranks_a_failed_part(digest, status, location):
    row = f"a:E{json.dumps({'digest': digest}, separators=',:', ensure_ascii=False)}\n"
    data = json.dumps([1, row], separators=",:", ensure_ascii=False).replace("&", r"\u0026")
    exported = f'<html id="__next_error__"><body><script>self.__next_f.push({data})</script>'
    assert may_be_interrupted(exported.encode())
    for document in (
        read(failed("123") + failed(digest.replace("&", "&amp;"))),
        read(pending("B:1") + pending(), call("RX", "B:0", digest)),
        Document(exported, ""),
    ):
        assert document.interruption[1:] == (status, location)


def test_a_redirect_keeps_the_base_path():
    tag = '<meta id="__next-page-redirect" http-equiv="refresh" content="1;url=/journal/a?url=b"/>'
    document = read(pending(), tag + call("RX", "B:0", "NEXT_REDIRECT;replace;/a?url=b;307;"))
    assert document.interruption.location == "/journal/a?url=b"


@pytest.mark.parametrize("digest", ["BAILOUT_TO_CLIENT_SIDE_RENDERING", ""])
@pytest.mark.parametrize(
    ("fallback", "stays"), [("<p>Загрузка…</p>", False), ('<a href="/1">1</a>', True), ("слово " * 30, True)]
)
def test_a_part_left_to_the_browser_fails_nothing_and_keeps_only_a_useful_fallback(digest, fallback, stays):
    for document in (
        read(failed(digest, fallback)),
        read(pending(fallback=fallback), call("RX", "B:0", digest)),
    ):
        assert (shown(document), document.interruption) == (fallback if stays else "", None)


@pytest.mark.parametrize(
    "quotation",
    [
        '<pre>$RX("B:0","NEXT_REDIRECT;replace;/a;307;")</pre>',
        f"<textarea>{failed('NEXT_NOT_FOUND')}{call('RX', 'B:0')}</textarea>",
        f"<script>example('{pending('B:1')}', '$RX(\"B:0\")')</script>",
        f"<img alt='{failed('123')}'>",
    ],
)
def test_a_quotation_stays_text(quotation):
    document = read(pending(), segment(quotation) + call("RC", "B:0", "S:0"))
    assert document.interruption is None
    assert shown(document) == shown(read(quotation))


def test_late_metadata_moves_to_the_head():
    kept = '<svg><title>Рисунок</title></svg><meta itemprop="name" content="a">'
    document = read(f"<!--$-->{kept}<!--/$-->", '<title>Статья</title><meta name="description" content="b">')
    assert [node.tag for node in document.tree.head.iter()] == ["title", "meta"]
    assert (document.tree.css_first("title").text(), shown(document)) == ("Статья", kept)


def test_parts_cannot_nest_past_the_limit():
    late = "".join(
        segment(f"<div>{pending(f'B:{n + 1}', '')}</div>", f"S:{n}") + call("RC", f"B:{n}", f"S:{n}")
        for n in range(MAX_DEPTH)
    )
    with pytest.raises(PageTooComplex, match="too complex: its streamed parts are nested"):
        read(pending(), late)


def real(name):
    folder = SHARED / "pages" / "streamed" / name
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    return Document((folder / "page.html").read_text(encoding="utf-8"), expected["url"]), expected


@needs_shared
@pytest.mark.parametrize("name", ["parts", "whole-page"])
def test_real_streamed_articles(name):
    document, expected = real(name)
    record = moluch.extract(document, full_text=False).record
    fields = expected.keys() - {"note", "is_article"}
    assert document.interruption is None
    assert {field: record[field] for field in fields} == {field: expected[field] for field in fields}


@needs_shared
def test_real_interrupted_pages():
    assert real("failed-part")[0].interruption == FAILED
    assert real("not-found")[0].interruption.is_missing
