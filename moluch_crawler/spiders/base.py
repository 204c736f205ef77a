"""The base of our spiders: a CrawlSpider with checked arguments, whose rules follow links in page order."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from inspect import isasyncgenfunction, iscoroutinefunction
from typing import Any, ClassVar, NamedTuple, Self, TypeVar, cast, overload
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse
from scrapy.link import Link
from scrapy.settings import SETTINGS_PRIORITIES
from scrapy.spiders import CrawlSpider, Rule
from scrapy.utils.misc import arg_to_iter
from w3lib.url import safe_url_string

from moluch_crawler.errors import Cause, PageFailed, WrongUsage
from moluch_crawler.extensions.addon import join_components
from moluch_crawler.extensions.responses import download_of, link_of_request, meta_of, page_objects
from moluch_crawler.extensions.run import Run, uses_collection
from moluch_crawler.extraction.not_content import Notice, is_bot_check_url
from moluch_crawler.extraction.oai.requests import lists_records
from moluch_crawler.extraction.pages import ExtractionOptions, PageObject
from moluch_crawler.extraction.sitemaps import SitemapPage
from moluch_crawler.extraction.sites import ANY_SITE, MOLUCH, Site
from moluch_crawler.extraction.text import clean
from moluch_crawler.scheduler.hooks import CrawlHooks
from moluch_crawler.scheduler.requests import PAGE_LINK, RULE_CALLBACK, method_name
from moluch_crawler.spiders.arguments import ORDERS, Arguments
from moluch_crawler.spiders.links import SiteLinkExtractor, as_site_extractor, looks_at_markup
from moluch_crawler.spiders.loading import declared_sites
from moluch_crawler.store.crawls import ACCEPTED_DRIFT, FULL_TEXT, load_state, save_state
from moluch_crawler.store.options import stored_options, stored_sites
from moluch_crawler.store.pages import Page
from moluch_crawler.store.tables import Via
from moluch_crawler.store.warc.reader import RunInfo
from moluch_crawler.utils.urls import MAX_ANCHOR_LENGTH, Kind, PageLink, page_link, parse_url, site_of

_RECORDS_AT_ONCE = 100
_Page = TypeVar("_Page", bound=PageObject)
FOLLOW = "follow_links"
"""The meta key that is False in the request of a rule with `follow=False`."""


class _RuleLink(NamedTuple):
    """A link that a rule has taken from a page."""

    rule: Rule
    url: str
    link: PageLink | None
    """The page of the site that it leads to. With None, it becomes an ordinary Scrapy request."""


class HarvestSpider(CrawlHooks, CrawlSpider):
    """Reads pages through page objects, and lets the scheduler identify them by their place on the site."""

    argument_names: ClassVar[Sequence[str]]
    """The `-a` arguments that the spider takes."""
    orders: ClassVar[Sequence[str]] = ORDERS
    components: ClassVar[Mapping[str, Mapping[str, object]]] = {}
    """The spider's own Scrapy components, by setting. They are added to the project's and the user's."""
    page_callbacks: ClassVar[Mapping[Kind, str]] = {Kind.PAGE: "parse_page"}
    """The callback for each kind of page, where no rule names one."""
    content_kind = Kind.PAGE

    def __init__(self, name: str | None = None, **arguments: Any) -> None:
        # Scrapyd passes _job and _version.
        super().__init__(name, **{key: arguments.pop(key) for key in list(arguments) if key.startswith("_")})
        self.typed_arguments = {key: str(value) for key, value in arguments.items() if value is not None}
        self.arguments = parsed = Arguments.parse(self.typed_arguments, self.argument_names, self.orders)
        self.order, self.topic, self.refresh = parsed.order, parsed.topic, parsed.refresh
        self.accept_shortfall = parsed.accept_shortfall
        self.leaves_sites, self.filters_by_text = parsed.follow == "any", bool(parsed.match)
        self.start_urls = list(parsed.start_urls or self.declared_start_urls())
        self.site = self.declared_site().starting_at(self.start_urls)
        self.record_source = self.site.name
        starts: dict[str, PageLink] = {}
        for link in map(self.site.locate_start, self.start_urls):
            starts.setdefault(link.key, link)
        self.start_pages, self.crawl_keys = list(starts.values()), list(starts)
        self.sites = {link.site for link in starts.values()}
        file = parsed.selectors
        selectors = {file.site_among(self.sites): file.selectors} if file and starts else {}
        self.options = ExtractionOptions(parsed.full_text, selectors, (MOLUCH,))
        self._rule_links: WeakKeyDictionary[Response, list[_RuleLink]] = WeakKeyDictionary()
        self._prepare_rules()

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        if not crawler.settings.frozen:
            join_components(crawler.settings, cls.components)
        spider = super().from_crawler(crawler, *args, **kwargs)
        if uses_collection(crawler) and not spider.start_urls:
            raise WrongUsage(f"The {spider.name} spider needs -a start_url=URL or -a seeds=FILE.")
        return spider

    @classmethod
    def declared_site(cls) -> Site:
        """Return the site as the class declares it, whatever the arguments are."""
        return ANY_SITE

    @classmethod
    def declared_start_urls(cls) -> list[str]:
        declared = getattr(cls, "start_urls", ())
        urls = [parse_url(str(url)) for url in ([declared] if isinstance(declared, str) else declared)]
        if None in urls:
            raise WrongUsage(f"{cls.__name__}.start_urls holds something that is not a URL. Correct it.")
        return list(filter(None, urls))

    # --- From the start pages to the callbacks

    async def start(self) -> AsyncIterator[Any]:
        for link in self.start_pages:
            yield Request(link.url, dont_filter=True, meta={PAGE_LINK: link})

    def _parse(self, response: Response, **kwargs: Any) -> Any:
        # Scrapy calls this for each request that has no callback set. CrawlSpider's own takes it for a start page.
        self._choose_item_concurrency(response)
        return self.parse(response, **kwargs)

    def _choose_item_concurrency(self, response: Response) -> None:
        """Let the records of an OAI-PMH list enter the pipelines together, so that they are stored as one batch.

        Scrapy starts a task for each unit of CONCURRENT_ITEMS, so the setting itself would slow down every other page.
        """
        if (
            self.crawler.engine
            and self.settings.getpriority("CONCURRENT_ITEMS") == SETTINGS_PRIORITIES["project"]
        ):
            usual = self.settings.getint("CONCURRENT_ITEMS")
            self.crawler.engine.scraper.concurrent_items = (
                _RECORDS_AT_ONCE if lists_records(response.url) else usual
            )

    def parse(self, response: Response, **kwargs: Any) -> Any:
        """Run the callback that the page's rule names, or else the one for its kind of page. Then apply the rules."""
        meta = meta_of(response)
        callback = getattr(self, meta.get(RULE_CALLBACK) or self.page_callbacks[self.kind_of(response)])
        follow = meta.get(FOLLOW, True)
        if iscoroutinefunction(callback) or isasyncgenfunction(callback):
            return self.parse_with_rules(response, callback, kwargs, follow)
        return self._run_and_follow(response, partial(callback, **kwargs), follow)

    def _run_and_follow(
        self, response: Response, callback: Callable[[Response], Any], follow: bool
    ) -> Iterator[Any]:
        """Do what `parse_with_rules` does, as a plain generator, so that a subclass can loop over `super().parse()`."""
        yield from self.process_results(response, arg_to_iter(callback(response)))
        if meta_of(response).get("is_start_request"):
            yield from arg_to_iter(self.parse_start_url(response))
        if follow:
            yield from filter(None, self._requests_to_follow(response))

    def process_results(self, response: Response, results: Iterable[Any]) -> Iterable[Any]:
        """Give a callback's own request what the page says about that link, such as its text and its issue."""
        links: dict[str, PageLink] | None = None
        for result in arg_to_iter(results):
            if (
                isinstance(result, Request)
                and PAGE_LINK not in result.meta
                and (link := self.link_of(result))
            ):
                links = links or {each.key: each for each in self.read(response).links}
                result.meta[PAGE_LINK] = replace(links.get(link.key, link), url=result.url)
            yield result

    def kind_of(self, response: Response) -> Kind:
        """Return the kind of page that the response was queued as, or else the kind that its URL shows."""
        link = link_of_request(response.request) if response.request else None
        return (link if link and link.kind is not Kind.REQUEST else self.site.locate_start(response.url)).kind

    @overload
    def read(self, response: Response) -> PageObject: ...
    @overload
    def read(self, response: Response, page_class: type[_Page]) -> _Page: ...
    def read(self, response: Response, page_class: type[PageObject] | None = None) -> PageObject:
        """Return the page object for a response. The callback, the rules and the scheduler share the same one."""
        page = page_objects.get(response)
        if page is None or not isinstance(page, page_class or PageObject):
            download, site, options = download_of(response), self.site, self.options
            page = page_class(download, site, options) if page_class else site.page_object(download, options)
            page_objects[response] = page
        page.fetched_at = meta_of(response).get("fetched_at")
        return page

    # --- The rules

    def _prepare_rules(self) -> None:
        """Check the rules' callbacks, which the queue stores by name."""
        self._callback_names: dict[Rule, str | None] = {}
        """The name of each rule's callback, or None if the rule leaves the choice to the kind of page."""
        for declared, rule in zip(self.rules, self._rules, strict=True):
            for role in ("callback", "errback"):
                given, method = getattr(declared, role), getattr(rule, role)
                if given and not (method and method_name(self, method)):
                    shown = getattr(given, "__name__", given)
                    raise WrongUsage(
                        f"A rule of {self.name} has the {role} {shown!r}, which is not a method of the spider. "
                        "Define it in the class, and give the rule its name."
                    )
            name = rule.callback and method_name(self, rule.callback)
            self._callback_names[rule] = None if name == "parse" else name or None
            if not self._callback_names[rule]:
                rule.link_extractor = as_site_extractor(rule.link_extractor)
        usual = (None, *self.page_callbacks.values())
        self._own_callback_rules = [rule for rule in self._rules if self._callback_names[rule] not in usual]

    def _requests_to_follow(self, response: Response) -> Iterable[Request | None]:
        """Yield the rules' requests in page order, so that BFS and DFS are the textbook orders.

        CrawlSpider's own method yields them rule by rule, and builds a Request for every link that is queued already.
        """
        found = self.links_by_rules(response)
        links = self.select_links(response, [each.link for each in found if each.link])
        if lease := meta_of(response).get("lease"):
            links = lease.new_links(links)
        chosen = set(map(id, links))
        for rule, url, link in found:
            # A request that is stored whole may be due again, so the scheduler must see it.
            if link is None or id(link) in chosen or not self._is_default(rule, link):
                process_request = cast(Callable[[Request, Response], Request | None], rule.process_request)
                yield process_request(self.request_for(link or url, rule), response)

    def links_by_rules(self, response: Response) -> list[_RuleLink]:
        """Apply each rule's extractor and `process_links`. A link belongs to the first rule that takes it."""
        if response in self._rule_links:
            return self._rule_links[response]
        page = self.read(response)
        by_url, by_key = {link.url: link for link in page.links}, {link.key: link for link in page.links}
        taken: dict[str, _RuleLink] = {}
        for rule in self._rules:
            extracted = [link for link in self._extract(rule, response, page) if link.url not in taken]
            for link in cast(Callable[[list[Link]], list[Link]], rule.process_links)(extracted):
                located = by_url.get(link.url) or self._locate(rule, link, page, by_key)
                if located or self._is_for_own_callback(rule, link.url):
                    taken.setdefault(located.url if located else link.url, _RuleLink(rule, link.url, located))
        position = {link.key: at for at, link in enumerate(page.links)}
        found = sorted(
            taken.values(), key=lambda each: position[each.link.key] if each.link else len(position)
        )
        self._rule_links[response] = found
        return found

    def _extract(self, rule: Rule, response: Response, page: PageObject) -> list[Link]:
        if isinstance(page, SitemapPage):
            return [Link(link.url) for link in page.links if self.rule_for(link.url) is rule]
        can_read = isinstance(response, TextResponse) or isinstance(rule.link_extractor, SiteLinkExtractor)
        return rule.link_extractor.extract_links(cast(TextResponse, response)) if can_read else []

    def _locate(
        self, rule: Rule, link: Link, page: PageObject, by_key: dict[str, PageLink]
    ) -> PageLink | None:
        """Return the page of the site behind a link that is not among the page object's own, and add it to those."""
        url = link.url.partition("#")[0]
        located = self.site.locate(url)
        if not located and self._callback_names[rule] == self.page_callbacks.get(Kind.ARTICLE, ""):
            located = (plain := page_link(url)) and replace(plain, kind=Kind.ARTICLE)
        if not located or (
            located.kind is not Kind.PAGE and located.site not in self.sites | {site_of(page.url)}
        ):
            return None
        # The rule may have rewritten the URL, so it is requested as the rule gave it.
        if same := by_key.get(located.key):
            return replace(same, url=url)
        new = by_key[located.key] = page.link_to(
            replace(located, url=url, text=clean(link.text)[:MAX_ANCHOR_LENGTH])
        )
        page.links.append(new)
        return new

    def _is_for_own_callback(self, rule: Rule, url: str) -> bool:
        """Return whether a rule may follow a URL that no pattern matches. By default it stays on the site."""
        may_leave = getattr(self, "allowed_domains", None) or getattr(
            rule.link_extractor, "allow_domains", None
        )
        return bool(
            self._callback_names[rule] and (may_leave or self.leaves_sites or site_of(url) in self.sites)
        )

    def select_links(self, response: Response, links: list[PageLink]) -> list[PageLink]:
        """Return the links to follow, out of those that the rules have taken from a page."""
        return links

    def rule_for(self, url: str) -> Rule | None:
        """Return the rule for a URL that no page links to, such as one from a sitemap."""
        rules = (rule for rule in self._rules if not self._needs_a_link(rule))
        return next((rule for rule in rules if rule.link_extractor.matches(url)), None)

    def _needs_a_link(self, rule: Rule) -> bool:
        """Return whether the rule wants only some of the links to the URLs that it matches."""
        extractor, callback = rule.link_extractor, self._callback_names[rule]
        if callback in self.page_callbacks.values():
            return bool(
                getattr(extractor, "restrict_xpaths", None) or getattr(extractor, "restrict_text", None)
            )
        return bool(callback and (looks_at_markup(extractor) or extractor.restrict_text))

    def request_for(self, target: PageLink | str, rule: Rule | None = None) -> Request:
        """Return the request for a page or a URL, with the callback, errback and `cb_kwargs` of its rule."""
        link = None if isinstance(target, str) else target
        meta: dict[str, Any] = {PAGE_LINK: link} if link else {}
        url = target if isinstance(target, str) else target.url
        if rule is None or (link and self._is_default(rule, link)):
            return Request(url, meta=meta)
        meta |= {RULE_CALLBACK: self._callback_names[rule], FOLLOW: rule.follow}
        return Request(url, errback=cast(Any, rule.errback), cb_kwargs=dict(rule.cb_kwargs), meta=meta)

    def _is_default(self, rule: Rule, link: PageLink) -> bool:
        """Return whether the rule treats the page as `parse` would anyway, so that only its URL need be stored."""
        has_usual_callback = self._callback_names[rule] in (None, self.page_callbacks.get(link.kind))
        return has_usual_callback and rule.follow and not (rule.errback or rule.cb_kwargs)

    # --- What the scheduler asks (see CrawlHooks)

    def declaration(self) -> dict[str, Any]:
        return self.site.declaration()

    def warc_info(self) -> RunInfo:
        selectors = {site: each.as_dict() for site, each in self.options.selectors.items()}
        years = str(self.arguments.years or "") or None
        return RunInfo(self.name, self.options.full_text, years, self.declaration(), selectors)

    def open_run(self, run: Run) -> None:
        """Store the arguments that the collection remembers, and take up those that it has from earlier runs."""
        super().open_run(run)
        database, arguments = run.database, self.arguments
        if arguments.full_text:
            save_state(database, FULL_TEXT, True)
        if arguments.accept_drift:
            accepted = {*(load_state(database, ACCEPTED_DRIFT) or ()), *arguments.accept_drift}
            save_state(database, ACCEPTED_DRIFT, sorted(accepted))
        # The crawl itself applies the selectors of entries to the pages that it has saved.
        if (
            arguments.selectors
            and arguments.selectors.remember(database, self.sites)
            and run.articles.count()
        ):
            run.notes.append("The selectors have changed: `scrapy reparse` applies them to earlier pages.")
        sites = stored_sites(database, declared_sites(run.settings) | {self.name: self.site})
        self.options = stored_options(database, sites)

    def requeue_for_refresh(self) -> None:
        self.run.pages.requeue_everything(self.should_fetch)

    def link_of(self, request: Request) -> PageLink | None:
        link: PageLink | None = request.meta.get(PAGE_LINK)
        if link and request.url in (link.url, safe_url_string(link.url)):
            return link
        # A user's code has built the request, or has changed its URL.
        callback = request.meta.get(RULE_CALLBACK) or (
            request.callback and method_name(self, request.callback)
        )
        is_for_a_page = not callback or callback in ("parse", *self.page_callbacks.values())
        is_get = request.method == "GET" and not request.body
        if not (link or (is_for_a_page and is_get and not request.dont_filter)):
            return None
        located = self.site.locate(request.url)
        if link and (not located or located.key == link.key):
            return replace(link, url=request.url)
        return located

    def prepare_request(self, page: Page, request: Request) -> Request:
        """Send the response through `parse`, so that the rules are applied, and use the rules as they are today."""
        callback = request.callback and method_name(self, request.callback)
        if callback in self.page_callbacks.values():
            request.callback, request.meta[RULE_CALLBACK] = None, callback
            return request
        stored = request.meta.get(RULE_CALLBACK)
        has_lost_its_rule = stored and stored not in self._callback_names.values()
        if page.kind is Kind.REQUEST or page.via is Via.START or (page.request and not has_lost_its_rule):
            return request
        if self._own_callback_rules and (rule := self.rule_for(page.url)) in self._own_callback_rules:
            return self.request_for(page, rule)
        return Request(page.url, dont_filter=True) if has_lost_its_rule else request

    def doubts_the_site(self) -> bool:
        return self.run.failed > 0 and not self.run.site_worked


def refuse_redirect_to_bot_check(url: str) -> None:
    """Raise PageFailed if a redirect leads to a URL that is known to be a bot check."""
    if is_bot_check_url(url):
        raise PageFailed(f"it redirects to {Notice.BOT_CHECK}, at {url.partition('?')[0]}", Cause.BOT_CHECK)
