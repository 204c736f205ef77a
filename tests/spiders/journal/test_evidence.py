"""What a page, or an issue's page numbers, say of more articles."""

import json
from random import Random

import pytest

from moluch_crawler.errors import PageFailed, PageMissing
from moluch_crawler.extraction.bodies import breaks_off
from moluch_crawler.extraction.hints import BUTTON, ENDLESS, FLAG, PAGER, SPINNER, TABS, count_hint
from moluch_crawler.extraction.pages import Download, ExtractionOptions
from moluch_crawler.extraction.sites import MOLUCH
from moluch_crawler.spiders.issues import PageSpan, gaps_in
from tests.support.shared import SHARED, needs_shared

CARDS = "".join(f'<li><a href="/archive/5/{n}">Статья {n}</a><p>Иванов И. И.</p></li>' for n in (11, 12, 13))
LIST = f"<ul>{CARDS}</ul>"
TAB_BAR = "<button role=tab aria-selected=true>{}</button><button role=tab>{}</button>"


def read(html, path="/archive/5/"):
    page = MOLUCH.page_object(Download(f"https://moluch.ru{path}", html.encode()), ExtractionOptions())
    page.validate()
    return page


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (f"{LIST}<button><span>Показать ещё 20</span></button>", [BUTTON]),
        (f'{LIST}<a href="#">Load more articles</a>', [BUTTON]),
        (f'{LIST}<div class="animate-spin"></div>', [ENDLESS]),
        (f"<p>Всего <b>14</b> статей</p>{LIST}", [count_hint(14, 3)]),
        (f"{LIST}<p>Показано 3 из 14</p>", [count_hint(14, 3)]),
        (f'{LIST}<script>x={{"hasMore":true}}</script>', [FLAG]),
        ("<h1>Выпуск №5</h1><p>Загрузка…</p>", [SPINNER]),
        (f"{LIST}<button>Все статьи выпуска</button>", [BUTTON]),
        (f"{LIST}<nav><button>1</button><button>2</button></nav>", [PAGER]),
        (f'{LIST}<p class=pagination><button aria-label="Следующая страница"></button></p>', [PAGER]),
        (f"{LIST}<p class=pagination><button>1</button><button disabled>›</button></p>", []),
        (f"{LIST}<div class=slider><nav><button>1</button><button>2</button></nav></div>", []),
        (TAB_BAR.format("Математика", "Социология") + LIST, [TABS]),
        (TAB_BAR.format("Математика", "Социология") + f"<h2>Социология</h2>{LIST}", []),
        (TAB_BAR.format("Все разделы", "Социология") + LIST, []),
        (TAB_BAR.format("Математика", "О выпуске") + LIST, []),
        (f'{LIST}<div class="comments"><div class="spinner">Загрузка...</div></div>', []),
        (f'{LIST}<script>x={{"news":{{"items":[],"hasMore":true}}}}</script>', []),
        (f"<p>3 статьи</p>{LIST}<button>Показать ещё</button>", []),
        (f"{LIST}<button hidden>Показать ещё</button>", []),
        (f'{LIST}<a href="/news/">Показать все</a>', []),
        (f'{LIST}<a href="?page=2">Показать ещё</a>', []),
        (LIST.replace("</li>", "<button>Показать больше</button></li>"), []),
        (f"<p>За год мы напечатали 9000 статей</p>{LIST}<footer>9000 статей</footer>", []),
        (f'{LIST}<p>Подписка</p><div class="spinner"></div>', []),
    ],
)
def test_a_listings_signs(html, expected):
    assert read(html).hints == expected


def test_ids_in_a_scripts_data_are_taken_from_the_issues_own_list():
    data = {"rows": [{"id": n, "authors": [{"id": 90 + n}]} for n in range(11, 16)], "popular": [{"id": 77}]}
    links = read(f'{LIST}<script id="__NEXT_DATA__">{json.dumps({"props": data})}</script>').links
    assert [link.url.rpartition("/")[2] for link in links] == ["11", "12", "13", "14", "15"]


def test_tabs_that_only_filter_the_page_are_not_followed():
    tabs = '<a href="?section=1">Физика</a><a href="?section=2">Химия</a>'
    assert len(read(f"{tabs}<h2>Физика</h2>{LIST}<h2>Химия</h2>").links) == 3
    assert len(read(f"{tabs}<h2>Физика</h2>{LIST}").links) == 5


@pytest.mark.parametrize("seed", range(20))
def test_whole_issues_have_no_gap_and_three_lost_articles_leave_one(seed):
    rng, spans, page = Random(seed), [], 1
    for _ in range(80):
        spans.append(PageSpan(page, page + rng.randint(2, 5)))
        page = spans[-1].last + rng.choice([0, 0, 1, 1, 1, 3])
    assert gaps_in(spans, starts_at_one=True) == []
    at = rng.randint(1, 70)
    [gap] = gaps_in(spans[:at] + spans[at + 3 :], starts_at_one=True)
    assert (gap.first, gap.last) == (spans[at - 1].last + 1, spans[at + 3].first - 1)


def test_end_tags_that_html_may_omit_cut_nothing():
    page = b"<!doctype html><title>t</title><div><p>one<p>two</div>"
    assert not breaks_off(page)
    assert breaks_off(page[:-6])


@needs_shared
def test_a_real_page_is_refused_when_cut_withdrawn_or_at_another_address():
    html = (SHARED / "pages" / "moluch" / "supervisor" / "page.html").read_text(encoding="utf-8")
    url = json.loads((SHARED / "pages" / "moluch" / "supervisor" / "expected.json").read_bytes())["url"]
    path = url.removeprefix("https://moluch.ru")
    assert read(html.replace("</h1>", "</h1><p>Материал снят.</p>"), path).record
    with pytest.raises(PageFailed, match="another article"):
        read(html, "/archive/237/1/")
    body = html.index('itemprop="articleBody"')
    with pytest.raises(PageFailed, match="cut short"):
        read(html[: body + 2000], path)
    with pytest.raises(PageMissing, match="withdrawn"):
        read(f"{html[:body]}><p>Материал снят по просьбе автора</p></div></body></html>", path)
