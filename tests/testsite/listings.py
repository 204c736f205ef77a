"""The pages that list others: the index, an issue, and sitemaps."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date
from html import escape
from itertools import groupby
from typing import NamedTuple

from moluch_crawler.tools.demo.articles import Issue

from .layouts import pdf_links


class Entry(NamedTuple):
    section: str
    title: str
    hrefs: Sequence[str]  # the address, then other spellings of it


def index(issues: Sequence[Issue], old: bool, misdated: Collection[int] = ()) -> str:
    issues = [
        replace(each, date=date(each.date.year + 1, 1, 3)) if each.id in misdated else each for each in issues
    ]
    style = "j_h" if old else "_i6g0c"
    blocks = []
    for year, group in groupby(issues, lambda issue: issue.date.year):
        links = "".join(
            f'<div class="{style}"><a href="/archive/{issue.id}/">{issue.label}</a></div>\n'
            for issue in group
        )
        marks = f'class="journals" data-block="{year}"' if old else 'class="_y1v4b"'
        blocks.append(f"<div {marks}><h2>{year}</h2>\n{links}</div>\n")
    return "<h1>Архив номеров</h1>\n" + "".join(blocks)


def batch(entries: Iterable[Entry]) -> str:
    return "".join(f'<div><a href="{each.hrefs[0]}">{escape(each.title)}</a></div>\n' for each in entries)


def contents(issue: Issue, entries: Iterable[Entry], old: bool, control: str = "") -> str:
    style = "j_article_h" if old else "_e2u5t"
    menu, blocks = [], []
    by_section = groupby(sorted(entries, key=lambda entry: entry.section), lambda entry: entry.section)
    for code, (section, group) in enumerate(by_section):
        menu.append(f'<a href="#" data-block-code="{code}">{escape(section)}</a>\n')
        blocks.append(f"<h2>{escape(section)}</h2>\n")
        for _, title, (href, *others) in group:
            more = "".join(f' <a href="{escape(other)}">Читать</a>' for other in others)
            blocks.append(f'<div class="{style}"><a href="{href}">{escape(title)}</a>{more}</div>\n')
    return (
        f"<h1>Молодой учёный {issue.label}</h1>\n<div>{pdf_links(issue.id)}</div>\n"
        + (f'<div class="j_menu">{"".join(menu)}</div>\n' if old else "")
        + f'{"".join(blocks)}{control}<div class="{style}"><a href="#">Содержание</a></div>\n'
    )


def pager(path: str, number: int, pages: int) -> str:
    """Links to the neighbours only, so that the last page takes a walk through all of them."""
    neighbours = ((number - 1, "Назад"), (number + 1, "Дальше"))
    return "".join(
        f'<a href="{path}{f"?page={n}" if n > 1 else ""}">{text}</a>\n'
        for n, text in neighbours
        if 1 <= n <= pages
    )


def sitemap(urls: Iterable[str], of_sitemaps: bool = False) -> str:
    root, tag = ("sitemapindex", "sitemap") if of_sitemaps else ("urlset", "url")
    entries = "".join(f"<{tag}><loc>{escape(url)}</loc></{tag}>\n" for url in urls)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n{entries}</{root}>\n'
    )


def way_to_the_rest(how: str, path: str, rest: Sequence[int]) -> str:
    """What leads from an issue's first articles to the others, with no script run."""
    if how in ("tabs", "limit"):
        query, text = ("section=2", "Прочие разделы") if how == "tabs" else ("limit=500", "по 500")
        return f'<a href="{path}?{query}">{text}</a>\n'
    entries = [{"id": n} if how == "script-ids" else {"href": f"{path.rstrip('/')}/{n}"} for n in rest]
    flight = json.dumps(f"5:{json.dumps({'articles': entries})}\n")
    return f"<button>Показать ещё</button><script>self.__next_f.push([1,{flight}])</script>\n"
