"""The OJS host from which the released collections were harvested. What it answers must never change."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

from tests.testsite.messages import Request, Response

_XML = {"Content-Type": "text/xml; charset=utf-8"}
_ISSUES_A_PAGE, _RECORDS_A_PAGE = 10, 100
_FOUNDED = datetime(2020, 1, 1, tzinfo=UTC)
_STYLES = ("apa", "ieee", "vancouver", "harvard-cite-them-right", "chicago-author-date")
_MENU = ("index", "about", "about/contact", "issue/current", "issue/archive", "search/search", "login")
_NOT_FOUND = Response(404, "<h1>404 Not Found</h1>")


@dataclass
class OjsJournal:
    """Its first `size` articles fill the issues in turn. They are numbered from 1, as the issues are."""

    name: str
    size: int = 250
    per_issue: int = 10
    has_oai: bool = True
    has_sitemap: bool = True
    has_dois: bool = True
    added: dict[int, tuple[int, datetime]] = field(default_factory=dict)
    """Each later article's issue, and when it came."""

    @property
    def articles(self) -> range:
        return range(1, self.size + len(self.added) + 1)

    @property
    def issues(self) -> list[int]:
        """The newest first."""
        return sorted(set(map(self.issue_of, self.articles)), reverse=True)

    def issue_of(self, article: int) -> int:
        return self.added[article][0] if article in self.added else (article - 1) // self.per_issue + 1

    def changed_at(self, article: int) -> datetime:
        return self.added[article][1] if article in self.added else _FOUNDED + timedelta(hours=article)

    def title_of(self, article: int) -> str:
        return f"Рост сосны на участке {article} опыта {self.name}"

    def year_of(self, article: int) -> int:
        return 2000 + self.issue_of(article) // 4 % 25


class OjsHost:
    """A site for `serve`. `now` is its clock."""

    def __init__(self, *journals: OjsJournal) -> None:
        self.journals = {journal.name: journal for journal in journals}
        self.now = datetime(2024, 3, 1, tzinfo=UTC)

    def publish(self, name: str, issue: int, count: int = 1) -> None:
        journal = self.journals[name]
        for _ in range(count):
            journal.added[len(journal.articles) + 1] = (issue, self.now)

    def __call__(self, request: Request) -> Response:
        if request.route == "/robots.txt":
            return Response(200, "User-agent: *\nDisallow: /cache/\n", {"Content-Type": "text/plain"})
        base = f"{request.base_url}/index.php"
        if request.route in ("/", "/index.php", "/index.php/index"):
            return _page("Journals", _links(base, *(f"{name}/issue/current" for name in self.journals)))
        found = re.fullmatch(r"/index\.php/([^/]+)/?(.*)", request.route)
        if not found or not (journal := self.journals.get(found[1])):
            return _NOT_FOUND
        home = f"{base}/{journal.name}"
        if found[2] == "oai" and journal.has_oai:
            return self._oai(journal, home, dict(parse_qsl(urlsplit(request.path).query)))
        if found[2] == "sitemap" and journal.has_sitemap:
            return _sitemap(journal, home)
        if not (shown := _content(journal, home, found[2])):
            return _NOT_FOUND
        title, body, head = shown
        locales = (f"user/setLocale/{code}?source={request.route}" for code in ("en_US", "ru_RU"))
        frame = _links(home, *_MENU, *locales, "gateway/plugin/WebFeedGatewayPlugin/rss")
        return _page(
            title,
            f"<nav>{frame}</nav>{body}<footer>{_links(base, 'index', *list(self.journals)[:5])}</footer>",
            head,
        )

    def _oai(self, journal: OjsJournal, home: str, asked: dict[str, str]) -> Response:
        verb = asked.get("verb", "")
        if verb == "Identify":
            inner = f"<repositoryName>{journal.name}</repositoryName><granularity>YYYY-MM-DDThh:mm:ssZ</granularity>"
        elif verb == "GetRecord":
            inner = _record(journal, home, int(asked["identifier"].rpartition("/")[2]))
        else:
            inner = _list(journal, home, asked) if verb in ("ListRecords", "ListIdentifiers") else ""
        error = f'<error code="{"noRecordsMatch" if verb.startswith("List") else "badVerb"}"/>'
        return Response(
            200,
            '<?xml version="1.0" encoding="UTF-8"?><OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
            f"<responseDate>{_stamp(self.now)}</responseDate><request>{home}/oai</request>"
            f"{f'<{verb}>{inner}</{verb}>' if inner else error}</OAI-PMH>",
            _XML,
        )


def _stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def _list(journal: OjsJournal, home: str, asked: dict[str, str]) -> str:
    token = asked.get("resumptionToken") or f"0|{asked.get('from', '')}|{asked.get('until', '')}"
    cursor, since, until = token.split("|")
    chosen = [
        each
        for each in journal.articles
        if not (since or until) or since <= _stamp(journal.changed_at(each)) <= (until or "9")
    ]
    end = int(cursor) + _RECORDS_A_PAGE
    page = chosen[int(cursor) : end]
    entries = (
        _record(journal, home, each) if asked["verb"] == "ListRecords" else _header(journal, each)
        for each in page
    )
    onward = f"{end}|{since}|{until}" if chosen[end:] else ""
    last = f'<resumptionToken completeListSize="{len(chosen)}" cursor="{cursor}">{onward}</resumptionToken>'
    return "".join(entries) + (last if len(chosen) > _RECORDS_A_PAGE else "")


def _header(journal: OjsJournal, article: int) -> str:
    return (
        f"<header><identifier>oai:{journal.name}.example:article/{article}</identifier>"
        f"<datestamp>{_stamp(journal.changed_at(article))}</datestamp><setSpec>{journal.name}</setSpec></header>"
    )


def _abstract(article: int) -> str:
    return f"В статье измерен прирост сосны на участке {article} за десять лет. " * 5


def _record(journal: OjsJournal, home: str, article: int) -> str:
    issue, year = journal.issue_of(article), journal.year_of(article)
    values = [
        ("title", journal.title_of(article)),
        ("creator", "Иванов, Иван Иванович"),
        ("subject", "сосна; прирост"),
        ("description", _abstract(article)),
        ("date", f"{year}-03-15"),
        ("type", "info:eu-repo/semantics/article"),
        ("identifier", f"{home}/article/view/{article}"),
        ("identifier", f"10.5555/{journal.name}.{article}" if journal.has_dois else ""),
        ("source", f"Вестник {journal.name}; № {issue} ({year}); {article}-{article + 9}"),
        ("language", "rus"),
        ("relation", f"{home}/article/view/{article}/{article + 5000}"),
    ]
    return (
        f"<record>{_header(journal, article)}<metadata><oai_dc:dc xmlns:dc='http://purl.org/dc/elements/1.1/' "
        "xmlns:oai_dc='http://www.openarchives.org/OAI/2.0/oai_dc/'>"
        f"{''.join(f'<dc:{name}>{text}</dc:{name}>' for name, text in values)}</oai_dc:dc></metadata></record>"
    )


def _sitemap(journal: OjsJournal, home: str) -> Response:
    def paths() -> Iterator[str]:
        yield from (*_MENU, *(f"issue/view/{issue}" for issue in journal.issues))
        for article in journal.articles:
            yield from (f"article/view/{article}", f"article/view/{article}/{article + 5000}")

    urls = "".join(f"<url><loc>{home}/{path}</loc></url>" for path in paths())
    return Response(200, f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>', _XML)


def _content(journal: OjsJournal, home: str, path: str) -> tuple[str, str, str] | None:
    """The title, the body and the tags."""
    issues, (*_, last) = journal.issues, path.split("/")
    number = int(last) if last.isdecimal() else 0
    if path in ("", "index", "issue/current"):
        return f"Вестник {journal.name}", _contents(journal, home, issues[0] if issues else 0), ""
    if path == f"issue/view/{number}" and number in issues:
        return f"№ {number}", _contents(journal, home, number), ""
    if path in ("issue/archive", f"issue/archive/{number}"):
        end = (number or 1) * _ISSUES_A_PAGE
        onward = [f"issue/archive/{(number or 1) + 1}"] if issues[end:] else []
        return (
            "Архив",
            _links(home, *(f"issue/view/{each}" for each in issues[end - _ISSUES_A_PAGE : end]), *onward),
            "",
        )
    if path == f"article/view/{number}" and number in journal.articles:
        return _article(journal, home, number)
    is_dead_end = re.match(r"about|search|login|user|gateway|citationstylelanguage|article/\w+/\d+/", path)
    return (path, _links(home, f"search/search?page={len(path)}"), "") if is_dead_end else None


def _contents(journal: OjsJournal, home: str, issue: int) -> str:
    return "".join(
        f'<div class="obj_article_summary"><h3 class="title"><a href="{home}/article/view/{each}">'
        f'{journal.title_of(each)}</a></h3><div class="authors">Иван Иванович Иванов</div>'
        f'<a class="obj_galley_link pdf" href="{home}/article/view/{each}/{each + 5000}">PDF</a></div>'
        for each in journal.articles
        if journal.issue_of(each) == issue
    )


def _article(journal: OjsJournal, home: str, article: int) -> tuple[str, str, str]:
    view, title = f"article/view/{article}", journal.title_of(article)
    tags = {
        "journal_title": f"Вестник {journal.name}",
        "author": "Иван Иванович Иванов",
        "author_institution": "Лесной институт",
        "title": title,
        "date": f"{journal.year_of(article)}/03/15",
        "issue": journal.issue_of(article),
        "doi": f"10.5555/{journal.name}.{article}" if journal.has_dois else "",
        "abstract_html_url": f"{home}/{view}",
        "pdf_url": f"{home}/article/download/{article}/{article + 5000}",
    }
    styles = (f"citationstylelanguage/get/{style}?submissionId={article}" for style in _STYLES)
    links = _links(
        home, f"{view}/{article + 5000}", f"{view}/version/1", f"issue/view/{tags['issue']}", *styles
    )
    head = "".join(
        f'<meta name="citation_{name}" content="{value}">' for name, value in tags.items() if value
    )
    return title, f"<h2>Аннотация</h2><p>{_abstract(article)}</p>{links}", head


def _links(base: str, *paths: str) -> str:
    return "".join(f'<a href="{base}/{path}">{path}</a> ' for path in paths)


def _page(title: str, body: str, head: str = "") -> Response:
    return Response(
        200,
        f'<!DOCTYPE html><html lang="ru-RU"><head><title>{title}</title>'
        f'<meta name="generator" content="Open Journal Systems 3.3.0.13">{head}</head>'
        f"<body><h1>{title}</h1>{body}</body></html>",
    )
