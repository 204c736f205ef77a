"""Serves the demo site on loopback: a generated journal in the layout of moluch.ru."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby

from moluch_crawler.tools.demo.articles import (
    FIRST_ID,
    ISSN,
    PUBLISHER,
    UNIVERSITY,
    Article,
    ArticleGenerator,
    Issue,
    Person,
    citation,
    issue_dates,
)

ISSUES = 24
ARTICLES_PER_ISSUE = 25
YEARS = (2017, 2024)


@contextmanager
def serve_demo_site() -> Iterator[str]:
    """Serve the site on a free port, from other threads, and yield its start URL."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        base_url = f"http://127.0.0.1:{server.server_port}"
        server.pages = dict(_pages(base_url))
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"{base_url}/archive/"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    # The default of 5 is less than the number of connections that a crawl opens at once.
    request_queue_size = 128
    pages: dict[str, str]

    def handle_error(self, request: object, client_address: object) -> None:
        """Print no traceback when a crawl that is stopped drops its connections."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def do_GET(self) -> None:
        page = self.server.pages.get(self.path.rstrip("/"))
        body = (page or _page("Страница не найдена", "")).encode()
        self.send_response(200 if page else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keep the server's log out of the crawl's output."""


def _pages(base_url: str) -> Iterator[tuple[str, str]]:
    """Yield the path, without a trailing slash, and the HTML of every page."""
    generator = ArticleGenerator(seed=1, years=YEARS, people=340, paragraphs=4, quirks=True, contents=())
    issues = []
    for running, (number, day) in issue_dates(ISSUES, *YEARS):
        first = FIRST_ID + (running - 1) * ARTICLES_PER_ISSUE
        issue = Issue(running, number, day, range(first, first + ARTICLES_PER_ISSUE))
        issues.append(issue)
        articles = [generator.article(article_id, issue) for article_id in issue.article_ids]
        yield f"/archive/{issue.id}", _issue_page(issue, articles)
        for article in articles:
            yield _path(article).rstrip("/"), _article_page(article, base_url + _path(article))
    yield "/archive", _index_page(reversed(issues))


def _path(article: Article) -> str:
    return f"/archive/{article.issue.id}/{article.id}/"


def _page(title: str, content: str, head: str = "") -> str:
    return (
        f'<!DOCTYPE html>\n<html lang="ru"><head><meta charset="utf-8"><title>{escape(title)}</title>{head}</head>\n'
        f'<body><h1 itemprop="headline">{escape(title)}</h1>\n{content}</body></html>\n'
    )


def _index_page(issues: Iterable[Issue]) -> str:
    blocks = []
    for year, group in groupby(issues, lambda issue: issue.date.year):
        links = "".join(f'<div class="j_h">{_issue_link(issue)}</div>\n' for issue in group)
        blocks.append(f'<div class="journals" data-block="{year}"><h2>{year}</h2>\n{links}</div>\n')
    return _page("Архив номеров", "".join(blocks))


def _issue_link(issue: Issue) -> str:
    return f'<a href="/archive/{issue.id}/"><span itemprop="issueNumber">{issue.label}</span></a>'


def _issue_page(issue: Issue, articles: Iterable[Article]) -> str:
    def section_of(article: Article) -> str:
        return article.section or ""

    lines = []
    for section, group in groupby(sorted(articles, key=section_of), section_of):
        lines.append(f"<h2>{escape(section)}</h2>")
        lines += [
            f'<div class="j_article_h"><a href="{_path(each)}">{escape(each.title)}</a></div>'
            for each in group
        ]
    return _page(f"Молодой учёный {issue.label}", "\n".join(lines))


def _article_page(article: Article, url: str) -> str:
    details = {
        "Авторы": _names(article.authors),
        "Научный руководитель": _names(article.supervisors),
        "Рубрика": f'<span itemprop="articleSection">{escape(article.section or "")}</span>',
        "Дата публикации": f'<span itemprop="datePublished">{article.published}</span>',
        "Опубликовано в": _issue_link(article.issue),
    }
    header = "".join(f"<p><b>{label}</b>: {value}</p>\n" for label, value in details.items() if value)
    content = f"""<div class="j_des">{header}</div>
<div class="text_pl"><h3>Библиографическое описание:</h3>
<p><i>{escape(citation(article, article.citation_form, url))}</i></p></div>
<div itemprop="articleBody">{_body(article)}</div>
<div class="art_base_keywords"><b>Основные термины</b> <i>(генерируются автоматически)</i>:
{escape(", ".join(article.auto_terms))}.</div>"""
    head = (
        f'<meta name="citation_issn" content="{ISSN}"><meta name="citation_publisher" content="{PUBLISHER}">'
    )
    return _page(article.title, content, head)


def _names(people: Iterable[Person]) -> str:
    return ", ".join(
        f'<a href="/authors/{person.id}/"><span itemprop="author">{escape(person.name)}</span></a>'
        for person in people
    )


def _body(article: Article) -> str:
    lines = []
    if "byline in body" in article.quirks:
        lines.append(f"<strong>{escape(article.title)}</strong>")
        lines += [f"{escape(author.name)}, аспирант;" for author in article.authors]
        lines.append(UNIVERSITY)
    summary = [
        *article.abstract,
        f"Ключевые слова: {', '.join(article.keywords)}" if article.keywords else None,
        article.abstract_en,
        f"Keywords: {', '.join(article.keywords_en)}" if article.keywords_en else None,
    ]
    lines += [f"<em>{escape(text)}</em>" for text in summary if text]
    lines += map(escape, article.body)
    if article.references:
        lines.append("Литература:")
        lines += [f"{number}. {escape(text)}" for number, text in enumerate(article.references, 1)]
    return "".join(f"<p>{line}</p>\n" for line in lines)
