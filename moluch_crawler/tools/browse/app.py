"""Defines the page's routes, and refuses the requests that come from other sites."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from tempfile import TemporaryFile
from typing import Any, cast
from zipfile import ZipFile

from flask import Blueprint, Flask, current_app, g, jsonify, redirect, render_template, request, send_file
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from pathvalidate import sanitize_filename
from werkzeug import Response
from werkzeug.exceptions import HTTPException, InternalServerError

from moluch_crawler.errors import MoluchError
from moluch_crawler.exporters.files import export_all
from moluch_crawler.record import FIELDS, FULL_TEXT_FIELDS
from moluch_crawler.spiders.moluch import MoluchSpider
from moluch_crawler.store.articles import Articles, of_keys
from moluch_crawler.store.database import Database
from moluch_crawler.store.lists import (
    MAX_NAME_LENGTH,
    MAX_NOTE_LENGTH,
    Decision,
    Lists,
    ListSummary,
    Verdict,
    list_name,
)
from moluch_crawler.store.sources import (
    ANY_JOURNAL,
    Holdings,
    Source,
    Standing,
    count_stored_since,
    holdings_of,
    read_activity,
    read_sources,
)
from moluch_crawler.store.tables import articles
from moluch_crawler.tools.browse.jobs import Step
from moluch_crawler.tools.browse.library import Library, Preparing
from moluch_crawler.tools.browse.messages import LANGUAGES, MESSAGES, Refusal, Translator
from moluch_crawler.tools.browse.results import PAGE_SIZE, PATHS, SHOWN, Results, View, years_in
from moluch_crawler.utils.credentials import masked
from moluch_crawler.utils.formats import format_for
from moluch_crawler.utils.text import separator_of
from moluch_crawler.utils.urls import is_web_url, parse_url, site_of

MAX_PAPERS = 500
_EXPORTS: dict[str, tuple[str, dict[str, Any]]] = {
    "docx": (".docx", {}),
    "docx-short": (".docx", {"style": "7.0.5-2008"}),
    "xlsx": (".xlsx", {}),
    "ris": (".ris", {}),
}
_FIRST_COLUMNS = ("decision", "note", "title", "authors", "year", "abstract", "keywords", "journal", "url")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; style-src-attr 'unsafe-inline'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LANGUAGE_COOKIE = "moluch_language"

routes = Blueprint("browse", __name__)


def create_app(library: Library) -> Flask:
    """Return the WSGI application of the library's page."""
    app = Flask(__name__)
    app.extensions["library"] = library
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "undefined": StrictUndefined}
    app.jinja_env.filters["masked"] = masked
    app.jinja_env.filters["separator"] = separator_of
    app.jinja_env.tests["web_url"] = is_web_url
    app.jinja_env.globals.update(
        PAGE_SIZE=PAGE_SIZE, SHOWN=SHOWN, MAX_NAME_LENGTH=MAX_NAME_LENGTH, MAX_NOTE_LENGTH=MAX_NOTE_LENGTH
    )
    app.register_blueprint(routes)
    return app


class Context:
    """Holds what one request works with. The database is opened when it is first needed."""

    def __init__(self) -> None:
        self.library: Library = current_app.extensions["library"]
        chosen = request.cookies.get(_LANGUAGE_COOKIE, "")
        preferred = (each[:2].lower() for each in request.accept_languages.values())
        self.t = Translator(next(filter(LANGUAGES.__contains__, (chosen, *preferred)), LANGUAGES[0]))

    @cached_property
    def database(self) -> Database:
        return self.library.open()

    @cached_property
    def has_articles(self) -> bool:
        return self.database.has(articles)

    @cached_property
    def lists(self) -> list[ListSummary]:
        return Lists(self.database).summaries()

    @cached_property
    def current_list(self) -> ListSummary:
        """Return the list that the URL names, or else the one changed last. The first is stored with its first use."""
        if not (typed := request.args.get("list", "").strip()):
            return self.lists[0] if self.lists else ListSummary(self.t("first_list"))
        name = Lists(self.database).find(typed)
        if found := [each for each in self.lists if each.name == name]:
            return found[0]
        raise Refusal("no_such_list", 404, name=typed)

    def view(self, name: str) -> View:
        """Return the URL's view. Its links name the list, so that two windows can work on two reviews."""
        view = View.parse(name, request.args)
        return View(name, view.values | {"list": [self.current_list.name] if self.lists else []})

    @contextmanager
    def results(self, view: View) -> Iterator[Results]:
        with self.library.catalog(self.database) as catalog:
            yield Results(self.database, catalog, view, self.current_list.name, self.library.last_visit)

    def render(self, template: str, **values: Any) -> str:
        return render_template(f"{template}.html", t=self.t, library=self.library, **values)

    def page(self, template: str, tab: str, **values: Any) -> str:
        """Render a whole page, with the header's tabs and lists."""
        view = values.pop("view", None) or self.view("search").other(tab)
        new = count_stored_since(self.database, self.library.last_visit)
        own = {"view": view, "tab": tab, "lists": self.lists, "current": self.current_list, "new": new}
        return self.render(template, has_articles=self.has_articles, **own, **values)


def _context() -> Context:
    if "context" not in g:
        g.context = Context()
    return cast(Context, g.context)


# --- Every request


@routes.before_app_request
def refuse_other_sites() -> Response | None:
    """Refuse a foreign Host, as after DNS rebinding, and all that another site asks for except following a link."""
    port = request.environ["SERVER_PORT"]
    own = [f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")]
    host = request.headers.get("Host", "").lower()
    if request.method in ("GET", "HEAD"):
        is_allowed = _is_users_own() or request.headers.get("Sec-Fetch-Dest") == "document"
    else:
        is_allowed = request.origin == f"http://{host}"
    if host in own and is_allowed:
        return None
    return Response(_context().t("foreign_request", url=f"http://{own[0]}/"), 403, mimetype="text/plain")


def _is_users_own() -> bool:
    return request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")


@routes.after_app_request
def add_headers(response: Any) -> Any:
    response.headers.update(_HEADERS)
    # Back must show the decisions as they are now.
    response.headers.setdefault("Cache-Control", "no-store")
    return response


@routes.teardown_app_request
def close_database(error: BaseException | None) -> None:
    if database := vars(_context()).get("database"):
        database.close()


@routes.app_errorhandler(Exception)
def show_error(error: Exception) -> ResponseReturnValue:
    context = _context()
    if isinstance(error, Preparing):
        return context.render("preparing", progress=error.progress), 503, {"Retry-After": "1"}
    if isinstance(error, HTTPException):
        refusal = Refusal("no_such_page" if error.code in (404, 405) else "bad_request", error.code or 400)
    elif isinstance(error, MoluchError | OSError):
        refusal = Refusal("cannot_work", 503, masked(str(error)))
    elif isinstance(error, Refusal):
        refusal = error
    else:
        current_app.logger.error("The request failed.", exc_info=error)
        refusal = Refusal("unexpected", InternalServerError.code)
    text = context.t(refusal.message, **refusal.values)
    if _is_from_script():
        return jsonify(error=f"{text} {refusal.detail}".strip()), refusal.status
    return context.render("error", text=text, detail=refusal.detail), refusal.status


def _is_from_script() -> bool:
    return request.accept_mimetypes.best == "application/json"


def _back(fragment: str = "") -> Response:
    is_ours = (request.referrer or "").startswith(request.host_url)
    return redirect(f"{request.referrer if is_ours else '/'}{fragment}", 303)


@routes.post("/language")
def switch_language() -> Response:
    response = _back()
    if (language := request.form["language"]) in LANGUAGES:
        response.set_cookie(_LANGUAGE_COOKIE, language, max_age=365 * 86_400, httponly=True, samesite="Lax")
    return response


# --- Reading and choosing


@routes.get(PATHS["search"], defaults={"name": "search"})
@routes.get("/<any(new, kept, similar):name>")
def show_articles(name: str) -> ResponseReturnValue:
    context = _context()
    view = context.view(name)
    if not context.has_articles:
        return redirect(view.other("search").url("/journals"))
    if _is_users_own():
        context.library.note_visit()
    with context.results(view) as results:
        if "after" in request.args:
            # Articles that were judged on the last page may have left the view, and the rest have moved up.
            ids = [int(each[:18]) for each in request.args["after"].split("-") if each.isdecimal()]
            left = results.count_among(ids)
            return redirect(view.url(start=0 if name == "similar" and left < len(ids) else view.start + left))
        if view.start and view.start >= results.count:
            return redirect(view.url(start=max(0, results.count - 1) // PAGE_SIZE * PAGE_SIZE))
        standings = {each.standing for each in read_sources(context.database)}
        return context.page("articles", name, view=view, results=results, standings=standings)


@routes.post("/decide")
def decide() -> ResponseReturnValue:
    """Store a verdict or a note. A list that was deleted meanwhile is made again, so that no work is lost."""
    context, form = _context(), request.form
    lists, name, key = Lists(context.database), _checked_name(form["list"]), form["key"].replace("\0", "")
    if not Articles(context.database).count(of_keys([key])):
        raise Refusal("article_is_gone", 409)
    if "verdict" in form:
        if form["verdict"] not in ("", *Verdict):
            raise Refusal("bad_request")
        lists.decide(name, key, Verdict(form["verdict"]) if form["verdict"] else None)
    elif len(form["note"].replace("\r\n", "\n")) > MAX_NOTE_LENGTH:
        raise Refusal("long_note", n=MAX_NOTE_LENGTH)
    else:
        lists.annotate(name, key, form["note"])
    if not _is_from_script():
        return _back(f"#a{form.get('id', 0, int)}")
    summary = next(each for each in context.lists if each.name == lists.find(name))
    return jsonify({part: context.t.number(getattr(summary, part)) for part in ("kept", "rejected", "noted")})


@routes.route("/lists", methods=["GET", "POST"])
def manage_lists() -> ResponseReturnValue:
    context, form = _context(), request.form
    if request.method != "POST":
        return context.page("lists", "lists", error=None)
    lists, old = Lists(context.database), list_name(form.get("old", ""))
    if "delete" in form:
        lists.delete(old)
        return redirect("/lists", 303)
    try:
        name = _checked_name(form["name"])
        if lists.find(name) not in (None, old):
            raise Refusal("list_exists", name=name)
    except Refusal as refusal:
        return context.page("lists", "lists", error=refusal), refusal.status
    with context.database.transaction():
        lists.rename(old, name)
        lists.add(name)
    return redirect(View("search").url("/lists" if old else None, list=name), 303)


def _checked_name(typed: str) -> str:
    if not 0 < len(name := list_name(typed)) <= MAX_NAME_LENGTH:
        raise Refusal("bad_list_name", n=MAX_NAME_LENGTH)
    return name


# --- Taking it away


@routes.post("/export/<any(search, new, kept, similar):name>")
def export(name: str) -> ResponseReturnValue:
    """Send the view's results, or the list's kept articles, as a file, or start fetching their papers."""
    context, kind = _context(), request.form["format"]
    view = context.view(name)
    if request.form.get("what") == "kept":
        view = view.other("kept")
    with context.results(view) as results:
        ids, decisions = results.ids(results.count), results.decisions
    if not ids:
        raise Refusal("nothing_to_export")
    rows = Articles(context.database).rows_with_ids(iter(ids))
    if kind == "papers":
        if len(ids) > MAX_PAPERS:
            raise Refusal("too_many_papers", n=len(ids), most=MAX_PAPERS)
        context.library.download([record for _, record in rows])
        return redirect(view.other("kept").url("/papers"), 303)
    if kind not in _EXPORTS:
        raise Refusal("bad_request")
    ending, options = _EXPORTS[kind]
    records: Iterator[Any] = (record for _, record in rows)
    if kind == "xlsx":
        records = (_with_decision(record, decisions.get(row.id, Decision())) for row, record in rows)
        names = dict.fromkeys((*_FIRST_COLUMNS, *FIELDS))
        options = {"fields_to_export": {each: _heading(each) for each in names}}
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    exporter: Any = format_for(f"articles{ending}").exporter_class()
    export_all(exporter(file, **options), records)
    title = context.current_list.name if view.name == "kept" else view.one("q")
    return _attachment(file, title, ending)


def _with_decision(record: Any, decision: Decision) -> dict[str, Any]:
    verdict = decision.verdict and _context().t(f"is_{decision.verdict}")
    fields = {name: value for name, value in record.items() if name not in FULL_TEXT_FIELDS}
    return fields | {"decision": verdict, "note": decision.note}


def _heading(field: str) -> str:
    return _context().t(f"column_{field}") if f"column_{field}" in MESSAGES else field


def _attachment(file: Any, title: str, ending: str) -> Response:
    file.seek(0)
    name = sanitize_filename(title[:MAX_NAME_LENGTH]).strip(". ") or _context().t("file_name")
    return send_file(file, as_attachment=True, download_name=name + ending)


@routes.get("/papers")
def show_papers() -> ResponseReturnValue:
    context = _context()
    if not (papers := context.library.papers):
        return redirect(context.view("kept").url())
    # The state is read first, so that a job which ends meanwhile is not shown as ended with files missing.
    return context.page("papers", "papers", papers=papers, state=papers.job.state, files=papers.files())


@routes.post("/papers.zip")
def send_papers() -> ResponseReturnValue:
    context = _context()
    if not (papers := context.library.papers):
        raise Refusal("nothing_to_export")
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    with ZipFile(file, "w") as archive:
        for path in {path for _, path in papers.files() if path}:
            archive.write(path, path.name)
    return _attachment(file, "", ".zip")


# --- Journals


@routes.route("/journals", methods=["GET", "POST"])
def manage_journals() -> ResponseReturnValue:
    context, error = _context(), None
    library, database = context.library, context.database
    if request.method == "POST":
        try:
            _start_crawl(context)
            return redirect(context.view("search").url("/journals"), 303)
        except Refusal as refusal:
            error = refusal
    if state := library.harvest and library.harvest.job.state:
        # This keeps the catalog up with the crawl, so that the user need not wait for it afterwards.
        with suppress(Preparing), library.catalog(database):
            pass
    sources = [(each, holdings_of(database, each)) for each in read_sources(database)]
    described = [(source, holdings, _outcome(source, holdings)) for source, holdings in sources]
    values = {"sources": described, "state": state, "activity": read_activity(database), "error": error}
    return context.page("journals", "journals", **values), error.status if error else 200


def _outcome(source: Source, holdings: Holdings) -> str:
    """Return the name of the message that says how the source stands, and what to do about it."""
    if source.standing in (Standing.RUNNING, Standing.UNFINISHED):
        return f"source_{source.standing}"
    if (of_cause := f"source_{holdings.cause}") in MESSAGES:
        return of_cause
    if not holdings.articles:
        is_narrowed = source.standing is Standing.COMPLETE and "years" in source.arguments
        return (
            "source_no_years" if is_narrowed else "source_empty" if holdings.has_answered else "source_silent"
        )
    if source.standing is Standing.INCOMPLETE:
        return "source_incomplete"
    if source.has_accepted:
        return "source_accepted"
    return "source_unverified" if source.spider == ANY_JOURNAL and not source.expected else "source_complete"


def _start_crawl(context: Context) -> None:
    library, database, form = context.library, context.database, request.form
    if named := form.get("update") or form.get("accept"):
        sources = [each for each in read_sources(database) if each.spider in library.spiders and each.urls]
        if named == "all":
            # A URL that gave nothing is probably mistyped, and has its own button.
            chosen = [
                each
                for each in sources
                if each.standing is not Standing.INCOMPLETE or holdings_of(database, each).articles
            ]
        else:
            chosen = [each for each in sources if named == f"{each.spider} {each.id}"]
        if not chosen:
            raise Refusal("nothing_to_update")
        library.update(database, chosen, {"accept_shortfall": "all"} if "accept" in form else {})
    elif "url" in form:
        if not (url := parse_url(form["url"])):
            raise Refusal("bad_url", typed=form["url"].strip()[:200])
        if site_of(url) in map(site_of, (library.moluch_url, *MoluchSpider.start_urls)):
            raise Refusal("is_moluch")
        library.crawl(database, [Step.crawl(ANY_JOURNAL, [url], {})], url)
    else:
        first, last = form["first"].strip(), form["last"].strip()
        years = {"years": str(years_in(f"{first or 1000}-{last or 2999}"))} if first or last else {}
        library.crawl(database, [Step.crawl(MoluchSpider.name, [library.moluch_url], years)])


@routes.post("/stop/<any(harvest, papers):name>")
def stop(name: str) -> Response:
    if running := getattr(_context().library, name):
        running.job.stop()
    return _back()
