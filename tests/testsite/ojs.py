"""An imitation of Open Journal Systems 3: several journals on a host, each with OAI-PMH, a sitemap and links.

It has the habits of real OJS 3.3 to 3.5 that spoil records. An `OjsJournal` with `has_odd_articles` also has one
article for each habit that shows only in some: see the constants from `ENGLISH_FIRST` on.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

from .messages import Request, Response

_XML = {"Content-Type": "text/xml; charset=utf-8"}
_ISSUES_A_PAGE, _RECORDS_A_PAGE = 10, 100
_FOUNDED = datetime(2020, 1, 1, tzinfo=UTC)
_STYLES = ("apa", "ieee", "vancouver", "harvard-cite-them-right", "chicago-author-date")
_MENU = ("index", "about", "about/contact", "issue/current", "issue/archive", "search/search", "login")
_NOT_FOUND = Response(404, "<h1>404 Not Found</h1>")
_LOGIN_FORM = '<form><input name="username"><input type="password" name="password"></form>'
_SECTIONS = {"BIO": "Биология леса", "ECO": "Экономика леса"}
_PARAGRAPHS = ("Цель. Измерить прирост сосны при p = 0,05.", "Методы. Измерены деревья на трёх участках.")
_ENGLISH_PARAGRAPHS = ("Aim. To measure the growth of the pine.", "Methods. We measured the trees of a plot.")
_KEYWORDS = {"ru": ("сосна", "прирост", "пожар 1917 г."), "en": ("pine", "1917")}
ORCID = "0000-0002-1825-0097"
ENGLISH_FIRST, SUPPLEMENT_FIRST, TWO_PARAGRAPHS, IN_ENGLISH, UPLOADED_LATE = range(1, 6)
_ODD_NUMBERS = {2: "4 (55)", 3: "S1", 4: "Спецвыпуск"}


@dataclass
class OjsJournal:
    """Its first `size` articles fill the issues in turn. They are numbered from 1, as the issues are."""

    name: str
    size: int = 250
    per_issue: int = 10
    has_oai: bool = True
    has_sitemap: bool = True
    has_dois: bool = True
    has_meta_tags: bool = True
    has_odd_articles: bool = False
    needs_login: bool = False
    formats: tuple[str, ...] = ("oai_dc", "marcxml")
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

    def is_odd(self, article: int, habit: int) -> bool:
        return self.has_odd_articles and article == habit

    def number_of(self, article: int) -> str:
        issue = self.issue_of(article)
        return _ODD_NUMBERS.get(issue, str(issue)) if self.has_odd_articles else str(issue)

    def date_of(self, article: int) -> str:
        return f"{self.year_of(article) + 5 * self.is_odd(article, UPLOADED_LATE)}-03-15"

    def language_of(self, article: int) -> str:
        return "en" if self.is_odd(article, IN_ENGLISH) else "ru"

    def galleys_of(self, article: int) -> list[tuple[int, str, str]]:
        """Each PDF's id, language and label. The paper is `article + 5000`."""
        paper = (article + 5000, self.language_of(article), "PDF")
        if self.is_odd(article, ENGLISH_FIRST):
            return [(9001, "en", "PDF"), paper]
        if self.is_odd(article, IN_ENGLISH):
            return [paper, (9002, "ru", "PDF")]
        return [(9003, "ru", "Данные"), paper] if self.is_odd(article, SUPPLEMENT_FIRST) else [paper]

    def abstracts_of(self, article: int) -> dict[str, tuple[str, ...]]:
        """The paragraphs in each language."""
        if self.is_odd(article, TWO_PARAGRAPHS):
            return {"ru": _PARAGRAPHS, "en": _ENGLISH_PARAGRAPHS}
        return {
            "ru": (" ".join([f"В статье измерен прирост сосны на участке {article} за десять лет."] * 5),),
            "en": (f"We measured the growth of the pines on plot {article} for ten years.",),
        }

    def titles_of(self, article: int) -> dict[str, str]:
        return {"ru": self.title_of(article), "en": f"The growth of pine on plot {article} of {self.name}"}


class OjsHost:
    """A site for `serve`. `now` is its clock. Its site-wide endpoint, if it has one, is that of version 3.5."""

    def __init__(self, *journals: OjsJournal, has_oai: bool = False) -> None:
        self.has_oai = has_oai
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
        asked = dict(parse_qsl(urlsplit(request.path).query))
        if request.route == "/index.php/index/oai" and self.has_oai:
            return self._oai(list(self.journals.values()), f"{base}/index", asked)
        found = re.fullmatch(r"/index\.php/([^/]+)/?(.*)", request.route)
        if not found or not (journal := self.journals.get(found[1])):
            return _NOT_FOUND
        home = f"{base}/{journal.name}"
        if journal.needs_login:
            to_login = Response(302, "", {"Location": f"{home}/login?source={request.route}"})
            return _page("Вход", _LOGIN_FORM) if found[2] == "login" else to_login
        if found[2] == "oai" and journal.has_oai:
            return self._oai([journal], home, asked)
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

    def _oai(self, journals: list[OjsJournal], home: str, asked: dict[str, str]) -> Response:
        verb, journal, inner = asked.get("verb", ""), journals[0], ""
        if verb == "Identify":
            inner = (
                f"<repositoryName>{journal.name}</repositoryName><granularity>YYYY-MM-DDThh:mm:ssZ</granularity>"
                "<description><toolkit><title>Open Journal Systems</title></toolkit></description>"
            )
        elif verb == "ListSets":
            sets = [(each.name, f"Вестник {each.name}") for each in journals]
            sets += [(f"{each.name}:{code}", name) for each in journals for code, name in _SECTIONS.items()]
            inner = "".join(
                f"<set><setSpec>{spec}</setSpec><setName>{name}</setName></set>" for spec, name in sets
            )
        elif verb == "ListMetadataFormats":
            inner = "".join(
                f"<metadataFormat><metadataPrefix>{each}</metadataPrefix></metadataFormat>"
                for each in journal.formats
            )
        elif verb == "GetRecord":
            inner = _record(
                journal, home, int(asked["identifier"].rpartition("/")[2]), asked["metadataPrefix"]
            )
        elif verb in ("ListRecords", "ListIdentifiers"):
            inner = _list(journals, home, asked)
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


def _list(journals: list[OjsJournal], home: str, asked: dict[str, str]) -> str:
    arguments = (asked.get(name, "") for name in ("from", "until", "metadataPrefix"))
    cursor, *arguments = (asked.get("resumptionToken") or "|".join(["0", *arguments])).split("|")
    since, until, prefix = arguments
    chosen = [
        (journal, each)
        for journal in journals
        for each in journal.articles
        if not (since or until) or since <= _stamp(journal.changed_at(each)) <= (until or "9")
    ]
    end = int(cursor) + _RECORDS_A_PAGE
    entries = (
        _record(journal, home, each, prefix) if asked["verb"] == "ListRecords" else _header(journal, each)
        for journal, each in chosen[int(cursor) : end]
    )
    onward = "|".join([str(end), *arguments]) if chosen[end:] else ""
    last = f'<resumptionToken completeListSize="{len(chosen)}" cursor="{cursor}">{onward}</resumptionToken>'
    return "".join(entries) + (last if len(chosen) > _RECORDS_A_PAGE else "")


def _section(article: int) -> str:
    return list(_SECTIONS)[article % 2]


def _header(journal: OjsJournal, article: int) -> str:
    return (
        f"<header><identifier>oai:{journal.name}.example:article/{article}</identifier>"
        f"<datestamp>{_stamp(journal.changed_at(article))}</datestamp>"
        f"<setSpec>{journal.name}:{_section(article)}</setSpec></header>"
    )


def _record(journal: OjsJournal, home: str, article: int, prefix: str) -> str:
    write = {"oai_dc": _dublin_core, "marcxml": _marc, "jats": _jats}[prefix]
    return f"<record>{_header(journal, article)}<metadata>{write(journal, home, article)}</metadata></record>"


def _dublin_core(journal: OjsJournal, home: str, article: int) -> str:
    issue = f"№ {journal.number_of(article)} ({journal.year_of(article)})"
    galleys = journal.galleys_of(article)
    languages = dict.fromkeys([*(language for _, language, _ in galleys), journal.language_of(article)])
    translated = [
        *(("title", code, title) for code, title in journal.titles_of(article).items()),
        ("creator", "ru", "Иванов, Иван Иванович"),
        ("creator", "en", "Ivanov, Ivan I."),
        *(("subject", code, term) for code, terms in _KEYWORDS.items() for term in terms),
        ("source", "en", f"Bulletin {journal.name}; {issue}; {article}-{article + 9}"),
        ("source", "ru", f"Вестник {journal.name}; {issue}; {article}-{article + 9}"),
        *(("description", code, "".join(parts)) for code, parts in journal.abstracts_of(article).items()),
    ]
    values = [
        ("date", journal.date_of(article)),
        ("type", "info:eu-repo/semantics/article"),
        *(("format", "application/pdf") for _ in galleys),
        ("identifier", f"{home}/article/view/{article}"),
        ("identifier", f"10.5555/{journal.name}.{article}" if journal.has_dois else ""),
        *(("language", code) for code in languages),
        *(("relation", f"{home}/article/view/{article}/{galley}") for galley, _, _ in galleys),
    ]
    return (
        "<oai_dc:dc xmlns:dc='http://purl.org/dc/elements/1.1/' "
        "xmlns:oai_dc='http://www.openarchives.org/OAI/2.0/oai_dc/'>"
        + "".join(f"<dc:{name} xml:lang='{code}'>{text}</dc:{name}>" for name, code, text in translated)
        + "".join(f"<dc:{name}>{text}</dc:{name}>" for name, text in values)
        + "</oai_dc:dc>"
    )


def _marc(journal: OjsJournal, home: str, article: int) -> str:
    language = journal.language_of(article)
    # Only an affiliation in the journal's own language is given.
    place = "Лесной институт" if language == "ru" else ""
    fields = {
        "100": {"a": "Иванов, Иван Иванович", "u": place, "0": f"https://orcid.org/{ORCID}"},
        "520": {"a": "\n".join(["", *journal.abstracts_of(article)[language]])},
        "546": {"a": {"ru": "rus", "en": "eng"}[language]},
        "786": {"n": f"Вестник {journal.name}; № {journal.number_of(article)} ({journal.year_of(article)})"},
        "856": {"u": f"{home}/article/view/{article}"},
    }
    inner = (
        f"<datafield tag='{tag}'>"
        + "".join(f"<subfield code='{code}'>{text}</subfield>" for code, text in parts.items() if text)
        + "</datafield>"
        for tag, parts in fields.items()
    )
    return f"<record xmlns='http://www.loc.gov/MARC21/slim'>{''.join(inner)}</record>"


def _jats(journal: OjsJournal, home: str, article: int) -> str:
    abstracts = (
        "".join(f"<p>{each}</p>" for each in parts) for parts in journal.abstracts_of(article).values()
    )
    return (
        f"<article xmlns='https://jats.nlm.nih.gov/publishing/1.1/' xml:lang='{journal.language_of(article)}'><front>"
        f"<journal-meta><journal-title-group><journal-title>Вестник {journal.name}</journal-title>"
        "</journal-title-group><contrib-group><contrib><name>admin</name></contrib></contrib-group></journal-meta>"
        "<article-meta><article-categories><subj-group subj-group-type='heading' xml:lang='ru'>"
        f"<subject>{_SECTIONS[_section(article)]}</subject></subj-group></article-categories>"
        f"<contrib-group><contrib><contrib-id>https://orcid.org/{ORCID}</contrib-id></contrib></contrib-group>"
        "<aff><institution>Лесной институт</institution></aff>"
        "<abstract>{}</abstract><trans-abstract>{}</trans-abstract>".format(*abstracts)
        + f"<kwd-group><title>Keywords</title></kwd-group><self-uri>{home}</self-uri></article-meta></front>"
        "<back><ref-list><ref><mixed-citation>Петров П. П. Сосна. М., 1990.</mixed-citation></ref></ref-list></back>"
        "</article>"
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
    """The page is in Russian, whatever the article's language."""
    view, number, date = f"article/view/{article}", journal.number_of(article), journal.date_of(article)
    title, year, pages = journal.title_of(article), journal.year_of(article), f"{article}-{article + 9}"
    styles = (f"citationstylelanguage/get/{style}?submissionId={article}" for style in _STYLES)
    galleys = "".join(
        f'<li><a class="obj_galley_link{"" if label == "PDF" else "_supplementary"} pdf" '
        f'href="{home}/{view}/{galley}">{label}{" (английский)" * (language == "en")}</a></li>'
        for galley, language, label in journal.galleys_of(article)
    )
    body = (
        '<ul class="authors"><li><span class="name">Иван Иванович Иванов</span> '
        f'<span class="affiliation">Лесной институт</span> <a href="https://orcid.org/{ORCID}">ORCID</a></li></ul>'
        f"<section><h2>Ключевые слова:</h2><p>{', '.join(_KEYWORDS['ru'])}</p></section><section><h2>Аннотация</h2>"
        f"{''.join(f'<p>{each}</p>' for each in journal.abstracts_of(article)['ru'])}</section><ul>{galleys}</ul>"
        f"<section><h2>Как цитировать</h2><div>Иванов, И. И. ({date[:4]}). {title}. <i>Вестник {journal.name}</i>, "
        f"{number if '(' in number else f'({number})'}, {pages}.</div></section>"
        f'<section><h2>Выпуск</h2><div><a href="{home}/issue/view/{journal.issue_of(article)}">'
        f"№ {number} ({year})</a></div></section>{_links(home, f'{view}/version/1', *styles)}"
    )
    return title, body, _meta_tags(journal, home, article) if journal.has_meta_tags else ""


def _meta_tags(journal: OjsJournal, home: str, article: int) -> str:
    language, date, year = (
        journal.language_of(article),
        journal.date_of(article),
        str(journal.year_of(article)),
    )
    titles, galleys = journal.titles_of(article), journal.galleys_of(article)
    plain = [
        ("citation_journal_title", f"Вестник {journal.name}"),
        ("citation_author", "Иван Иванович Иванов" if language == "ru" else "Ivan I. Ivanov"),
        ("citation_author_institution", "Лесной институт"),
        ("citation_title", titles.pop(language)),
        ("citation_language", language),
        ("citation_date", date.replace("-", "/") if date.startswith(year) else year),
        ("citation_issue", journal.number_of(article)),
        ("citation_firstpage", article),
        ("citation_lastpage", article + 9),
        ("citation_doi", f"10.5555/{journal.name}.{article}" if journal.has_dois else ""),
        ("citation_abstract_html_url", f"{home}/article/view/{article}"),
        *(("citation_pdf_url", f"{home}/article/download/{article}/{galley}") for galley, _, _ in galleys),
        ("DC.Date.issued", date),
        ("DC.Type.articleType", _SECTIONS[_section(article)]),
    ]
    # The keyword tags of one language overwrite those of the other.
    overwritten = {at: (code, term) for code, terms in _KEYWORDS.items() for at, term in enumerate(terms)}
    translated = [
        *(("citation_keywords", code, term) for code, term in overwritten.values()),
        *(("DC.Subject", code, term) for code, terms in _KEYWORDS.items() for term in terms),
        *(("DC.Description", code, "".join(parts)) for code, parts in journal.abstracts_of(article).items()),
        *(("DC.Title.Alternative", code, title) for code, title in titles.items()),
    ]
    return "".join(f'<meta name="{name}" content="{value}">' for name, value in plain if value) + "".join(
        f'<meta name="{name}" xml:lang="{code}" content="{value}">' for name, code, value in translated
    )


def _links(base: str, *paths: str) -> str:
    return "".join(f'<a href="{base}/{path}">{path}</a> ' for path in paths)


def _page(title: str, body: str, head: str = "") -> Response:
    return Response(
        200,
        f'<!DOCTYPE html><html lang="ru-RU"><head><title>{title}</title>'
        f'<meta name="generator" content="Open Journal Systems 3.3.0.13">{head}</head>'
        f"<body><h1>{title}</h1>{body}</body></html>",
    )
