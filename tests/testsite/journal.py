"""The journal as a site: its addresses, its pages, and the record that each article's page should give."""

import gzip
import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from html import escape
from random import Random
from typing import Any, Literal, TypeVar, get_args

from moluch_crawler.tools.demo.articles import ISSN, JOURNAL, PUBLISHER, UNIVERSITY, Article, Issue, citation

from . import listings, scripted
from .catalogue import Catalogue, check_choice
from .frame import SHAPES, page
from .layouts import LAYOUTS, ArticlePage, render
from .messages import Request, Response
from .validators import Validators

_T = TypeVar("_T")
_ARCHIVE = re.compile(r"/archive(?:/([0-9]{1,9})(?:/([0-9]{1,9}))?)?/?")
_SITEMAP = re.compile(r"/sitemap(?:-([0-9]{1,9}))?\.xml(\.gz)?")
_BATCH = re.compile(r"/api/issues/([0-9]{1,9})\?from=([0-9]{1,9})")
_PDF = re.compile(r"/archive/\d+/pdf/.*")
_OTHER_PAGES = re.compile(r"/|/(?:authors|conf|th|rules|info)/.*")


@dataclass(eq=False)
class Journal(Catalogue):
    """Call it with a request to get a response. The options below may be changed while it is served."""

    layout: str = "old"
    unlisted_issues: Collection[int] = ()
    index_page_size: int | None = None
    issue_page_size: int | None = None
    sitemap: Literal["plain", "index", "gzip"] | None = None  # "gzip" is an index of compressed sitemaps
    linked_only: int = 0  # articles of each issue that only another article links to
    sitemap_only: int = 0  # articles of each issue that only the sitemap names
    similar_links: int | None = None  # None leaves it to the shape
    spellings: bool = False
    issue_redirects: bool = False
    etag: bool = False
    last_modified: bool = False
    hiding: scripted.Hiding | None = None  # what a browser must do to see all of an issue's articles
    hiding_in: Collection[int] | None = None  # None is every issue
    shown_at_first: int = 8
    states_count: bool = False
    rest_behind: Literal["tabs", "limit", "script-paths", "script-ids"] | None = None
    slugs_in: Collection[int] = ()  # issues whose links to articles have no id
    misdated_issues: Collection[int] = ()  # the index shows them under the next January
    second_index: bool = False  # /journal-issues/ lists every issue
    withdrawn: Collection[int] = ()  # articles for which a notice stands in
    today: date | None = None  # «дата обращения» in the citation line
    badge: str | None = None  # beside the title, in the new layouts

    def __post_init__(self) -> None:
        super().__post_init__()
        self.switch_layout(self.layout)
        check_choice("sitemap", self.sitemap, (None, "plain", "index", "gzip"))
        check_choice("hiding", self.hiding, (None, *get_args(scripted.Hiding)))
        if self.sitemap_only and not self.sitemap:
            self.sitemap = "plain"
        self._validators = Validators()

    def switch_layout(self, layout: str) -> None:
        check_choice("layout", layout, LAYOUTS)
        self.layout = layout

    def path(self, article_id: int) -> str:
        slash = "/" if LAYOUTS[self.layout].old else ""
        return f"/archive/{self._issue_of(article_id).id}/{article_id}{slash}"

    def issue_path(self, issue: int) -> str:
        return f"/archive/{issue}{'' if self.issue_redirects else '/'}"

    def records(self, base_url: str, full_text: bool = False) -> list[dict[str, Any]]:
        return [self.record(article_id, base_url, full_text) for article_id in self.article_ids()]

    def record(self, article_id: int, base_url: str, full_text: bool = False) -> dict[str, Any]:
        layout, article = LAYOUTS[self.layout], self.article(article_id)
        url = base_url.rstrip("/") + self.path(article_id)
        cited = replace(article, **self._miscited)
        record: dict[str, Any] = {
            "url": url,
            "title": article.title,
            "authors": [a.name for a in article.authors],
            "section": article.section,
            "abstract": " ".join(article.abstract) or None,
            "keywords": list(article.keywords),
            "year": article.year if layout.microdata else cited.year,
            "supervisors": [supervisor.name for supervisor in article.supervisors],
            "author_ids": [author.id for author in article.authors],
            "auto_terms": list(article.auto_terms),
            "abstract_en": article.abstract_en,
            "keywords_en": list(article.keywords_en),
            "journal": JOURNAL,
            "issue": str(article.issue.id),
            "number": article.issue.printed_number,
            "volume": article.volume,
            "pages": article.pages,
            "published": article.published and article.published.isoformat(),
            "doi": None,
            "language": "ru",
            "citation": self._citation(article, url),
            "source": "moluch",
        }
        if not layout.byline:
            names = [author.short_name for author in cited.authors]
            record |= {"authors": names, "author_ids": [None] * len(names), "supervisors": []}
        if full_text:
            record |= {"text": "\n\n".join(article.body), "references": list(article.references)}
        return record | {
            "type": "article",
            "affiliations": [UNIVERSITY] if "byline in body" in article.quirks and layout.byline else [],
            "issn": ISSN if layout.old else None,
            "udc": None,
            "edn": None,
            "publisher": PUBLISHER if layout.old else None,
            "license": None,
            "title_en": None,
            "pdf_url": None,
        }

    def __call__(self, request: Request) -> Response:
        response = self._route(request) or self._page("Страница не найдена", status=404)
        if response.status == 200 and (self.etag or self.last_modified):
            return self._validators.apply(request, response, self.etag, self.last_modified)
        return response

    def _route(self, request: Request) -> Response | None:
        route = request.route
        if match := _ARCHIVE.fullmatch(route):
            if match[2]:
                return self._article_page(request, int(match[1]), int(match[2]))
            path = self.issue_path(int(match[1])) if match[1] else "/archive/"
            if route != path:
                return Response(308, headers={"Location": path + request.path[len(route) :]})
            asked = re.search(r"[?&]page=([0-9]{1,9})", request.path)
            number = int(asked[1]) if asked else 1
            return self._issue_page(int(match[1]), number, request) if match[1] else self._index_page(number)
        if route == "/journal-issues/" and self.second_index:
            return self._page("Выпуски", listings.index(list(self._issues.values())[::-1], old=False))
        if route == "/robots.txt":
            named = f"Sitemap: {request.base_url}/sitemap.xml\n" if self.sitemap else ""
            return Response(200, f"User-agent: *\nDisallow: /login/\n{named}", {"Content-Type": "text/plain"})
        if self.sitemap and (match := _SITEMAP.fullmatch(route)):
            return self._sitemap(request.base_url, int(match[1]) if match[1] else None, bool(match[2]))
        if (match := _BATCH.fullmatch(request.path)) and int(match[1]) in self._issues:
            return self._batch(int(match[1]), int(match[2]), request)
        if _PDF.fullmatch(route):
            return Response(200, b"%PDF-1.4\n%%EOF\n", {"Content-Type": "application/pdf"})
        return self._page("Об издательстве") if _OTHER_PAGES.fullmatch(route) else None

    def _page(self, title: str, content: str = "", status: int = 200) -> Response:
        return Response(status, page(title, content or f"<h1>{title}</h1>", SHAPES[self.shape]))

    def _index_page(self, number: int) -> Response | None:
        listed = [issue for issue in self._issues.values() if issue.id not in self.unlisted_issues]
        shown, pages = _paged(listed[::-1], self.index_page_size, number)
        if not 1 <= number <= pages:
            return None
        content = listings.index(shown, LAYOUTS[self.layout].old, self.misdated_issues)
        return self._page("Архив номеров", content + listings.pager("/archive/", number, pages))

    def _issue_page(self, running: int, number: int, request: Request) -> Response | None:
        if not (issue := self._issues.get(running)):
            return None
        listed, control = self._listed(issue), ""
        count = f"<p>Статей в выпуске: {len(listed)}</p>\n" if self.states_count else ""
        if self.hiding and (self.hiding_in is None or running in self.hiding_in):
            at_first = 0 if self.hiding == "spinner" else self.shown_at_first
            if listed[at_first:]:
                listed, control = listed[:at_first], scripted.control(self.hiding, running, at_first)
        elif self.rest_behind and "limit=" not in request.path and (rest := listed[self.shown_at_first :]):
            control = listings.way_to_the_rest(self.rest_behind, self.issue_path(running), rest)
            listed = rest if "section=" in request.path else listed[: self.shown_at_first]
        shown, pages = _paged(listed, self.issue_page_size, number)
        if not 1 <= number <= pages:
            return None
        content = listings.contents(issue, self._entries(shown, request), LAYOUTS[self.layout].old, control)
        return self._page(
            issue.label, content + count + listings.pager(self.issue_path(running), number, pages)
        )

    def _listed(self, issue: Issue) -> list[int]:
        hidden = _last(issue, self.linked_only + self.sitemap_only)
        return [n for n in self.article_ids(issue.id) if n not in hidden]

    def _entries(self, ids: Sequence[int], request: Request) -> list[listings.Entry]:
        return [listings.Entry(*self._headline(n), self._hrefs(n, request)) for n in ids]

    def _batch(self, running: int, start: int, request: Request) -> Response:
        listed = self._listed(self._issues[running])
        end = len(listed) if self.hiding == "spinner" else start + self.shown_at_first
        html = listings.batch(self._entries(listed[start:end], request))
        answer = {"html": html, "next": end if listed[end:] else None}
        return Response(200, json.dumps(answer), {"Content-Type": "application/json"})

    def _article_page(self, request: Request, running: int, article_id: int) -> Response | None:
        if not self._has(article_id) or self._issue_of(article_id).id != running:
            return None
        layout, path = LAYOUTS[self.layout], self.path(article_id)
        if request.path != path:
            return Response(301 if layout.old else 308, headers={"Location": path})
        article, url = self.article(article_id), request.base_url + path
        if article_id in self.withdrawn:
            names = ", ".join(author.name for author in article.authors)
            byline = f'<h1>{escape(article.title)}</h1><p><span itemprop="author">{escape(names)}</span></p>'
            return self._page(
                escape(article.title), f"{byline}<p>Материал снят с публикации по просьбе автора.</p>"
            )
        similar = []
        for other in self._similar_ids(article):
            hrefs = self._hrefs(other, request)
            similar.append((hrefs[(article_id + other) % len(hrefs)], self._headline(other)[1]))
        view = ArticlePage(article, url, self._citation(article, url), similar, self.badge)
        return Response(200, render(view, layout, SHAPES[self.shape]))

    def _citation(self, article: Article, url: str) -> str:
        form = article.citation_form if LAYOUTS[self.layout].old else "2024"
        return citation(
            replace(article, **self._miscited) if self._miscited else article, form, url, self.today
        )

    def _hrefs(self, article_id: int, request: Request) -> list[str]:
        path = self.path(article_id)
        if (issue := self._issue_of(article_id).id) in self.slugs_in:
            return [f"/archive/{issue}/statya-{article_id:x}"]
        if not self.spellings:
            return [path]
        other_slash = path.removesuffix("/") if path.endswith("/") else f"{path}/"
        return [path, other_slash, request.base_url + path, f"{path}#text", f"{path}?utm_source=similar"]

    def _similar_ids(self, article: Article) -> list[int]:
        count = SHAPES[self.shape].similar_links if self.similar_links is None else self.similar_links
        following = article.id + 1
        ids = [following] if following in _last(article.issue, self.linked_only + self.sitemap_only) else []
        if count:
            ids += Random(article.id).sample(self._first_ids, min(count + 1, len(self._first_ids)))
        others = [n for n in ids if n != article.id and n not in _last(self._issue_of(n), self.sitemap_only)]
        return list(dict.fromkeys(others))[: max(count, 1)]

    def _sitemap(self, base_url: str, running: int | None, compressed: bool) -> Response | None:
        if running is None and self.sitemap != "plain":
            ending = ".xml.gz" if self.sitemap == "gzip" else ".xml"
            text = listings.sitemap(
                (f"{base_url}/sitemap-{n}{ending}" for n in self._issues), of_sitemaps=True
            )
        elif running is None or running in self._issues:
            text = listings.sitemap(base_url + path for path in self._sitemap_paths(running))
        else:
            return None
        if compressed:
            return Response(200, gzip.compress(text.encode(), mtime=0), {"Content-Type": "application/gzip"})
        return Response(200, text, {"Content-Type": "application/xml"})

    def _sitemap_paths(self, running: int | None) -> Iterator[str]:
        yield from ("/rules/", "/conf/law/archive/3/1002/")
        yield from map(self.issue_path, self._issues if running is None else [running])
        yield from map(self.path, self.article_ids(running))


def _last(issue: Issue, count: int) -> range:
    """The issue's last articles, but never its first, which leads to them."""
    return issue.article_ids[max(1, len(issue.article_ids) - count) :]


def _paged(items: Sequence[_T], size: int | None, number: int) -> tuple[Sequence[_T], int]:
    size = size or len(items) or 1
    return items[(number - 1) * size : number * size], max(1, -(-len(items) // size))
