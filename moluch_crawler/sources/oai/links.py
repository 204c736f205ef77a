"""An entry's addresses and identifiers: which is its page, which its file, and which some other work's."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from w3lib.url import safe_url_string

from moluch_crawler.addresses import ojs, web
from moluch_crawler.addresses.base import site_of
from moluch_crawler.addresses.handles import resolver_address
from moluch_crawler.addresses.identity import is_web_address
from moluch_crawler.extraction.toolkit.identifiers import bare_doi, edn_in
from moluch_crawler.extraction.toolkit.tags import Found
from moluch_crawler.sources.oai.elements import Elements, Value

_HANDLE = re.compile(r"(?:hdl:|info:hdl/) ?(\d[\d.]*/\S+)", re.I)
_BY_HANDLE = re.compile(r"//hdl\.handle\.net/|/handle/\d")
_RESOLVER = re.compile(r"https?://(?:dx\.|www\.)?doi\.org/", re.I)
_GALLEY = re.compile(r"(.*/article)/(?:view|download|viewFile)/([^/?]+)/([^/?]+)(?:/\d+)?")
_FILE = re.compile(
    r"/bitstreams?/|/viewcontent(?:\.cgi|/|$)|/download(?:/|$|\?)|/retrieve/|/datastream/", re.I
)
_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp)(?:$|\?)|thumbnail", re.I)
_PDF = re.compile(r"\.pdf(?:$|[?;])", re.I)
_ELIBRARY = re.compile(r"https?://(?:www\.)?elibrary\.ru/([A-Za-z]{6})/?")
_NAMED_DOI = re.compile(r"(?:info:eu-repo/semantics/altIdentifier/doi/|urn:doi:|DOI ?: ?)", re.I)
_MOST_LINKS = 200


class _Link(NamedTuple):
    url: str
    value: Value

    @property
    def is_related(self) -> bool:
        return self.value.element in ("relation", "source")

    @property
    def is_file(self) -> bool:
        return web.locate(self.url) is None or bool(_FILE.search(self.url))

    @property
    def galley(self) -> re.Match[str] | None:
        return _GALLEY.fullmatch(ojs.as_path(self.url))


class Links:
    def __init__(self, elements: Elements) -> None:
        self._elements = elements
        values = elements.all("identifier", "uri", "relation", "source")[:_MOST_LINKS]
        values.append(Value(elements.identifier, "identifier"))
        self._links = [_Link(url, value) for value in values if (url := _address_in(value))]
        self._own_id = re.split("[:/]", elements.identifier)[-1].lower()
        self.page = self._page()

    @property
    def is_open_journal_systems(self) -> bool:
        return self.page is not None and "/article/view/" in ojs.as_path(self.page.value)

    def url(self, doi: str | None) -> Found[str] | None:
        if self.page:
            return self.page
        if doi:
            return Found(f"https://doi.org/{quote(doi, safe='/():;')}", "the DOI")
        for link in self._links:
            if not link.is_related and not _RESOLVER.match(link.url) and not _is_a_home_page(link.url):
                return Found(link.url, f"{link.value.rule}, a file")
        name = quote(self._elements.identifier, safe="!#$%&'()*+,/:;=?@[]")
        # One that only looks like an address must not be taken for one.
        return Found(f"oai:{name}" if is_web_address(name) else name, "OAI identifier") if name else None

    def doi(self) -> Found[str] | None:
        """Never from `dc:source`, where Open Journal Systems gives the issue's."""
        own = self._elements.all("doi", "identifier")
        dois = {doi: value for value in own if (doi := _doi_of(value.text))}
        header = self._elements.identifier
        if doi := next((doi for doi in dois if doi.lower() in header.lower()), next(iter(dois), None)):
            return Found(doi, dois[doi].rule)
        if doi := bare_doi(header):
            return Found(doi, "OAI identifier")
        relations = self._elements.texts("relation")
        related = {
            doi.lower(): doi
            for text in relations
            if self._is_about_this_work(text) and (doi := _doi_of(text))
        }
        return Found(related.popitem()[1], "dc:relation") if len(related) == 1 else None

    def edn(self) -> Found[str] | None:
        for value in self._elements.all("identifier"):
            link = _ELIBRARY.fullmatch(value.text)
            is_bare = self.is_open_journal_systems and re.fullmatch("[A-Z]{6}", value.text)
            if edn := (link[1].upper() if link else value.text if is_bare else edn_in(value.text)):
                return Found(edn, value.rule)
        return None

    def pdf(self) -> Found[str] | None:
        formats = [text.lower() for text in self._elements.texts("format") if "/" in text]
        are_all_pdf = bool(formats) and all("pdf" in each for each in formats)
        for link in self._links:
            is_ours = not link.is_related or (self.page and site_of(link.url) == site_of(self.page.value))
            is_pdf = _PDF.search(link.url) or (are_all_pdf and _FILE.search(link.url))
            if is_ours and is_pdf and "/issue/" not in link.url and not link.galley:
                return Found(link.url, link.value.rule)
        galleys = [(link, galley) for link in self._links if (galley := link.galley)]
        # The formats are those of the galleys, in the same order.
        kinds = formats if len(formats) == len(galleys) else ["pdf" if are_all_pdf else ""] * len(galleys)
        for (link, galley), kind in zip(galleys, kinds, strict=True):
            if "pdf" in kind or (not kind and "pdf" in galley[3].lower()):
                file = ojs.spelt_like(link.url, galley.expand(r"\1/download/\2/\3"))
                return Found(file, "the file behind the galley's viewer")
        return None

    def _is_about_this_work(self, relation: str) -> bool:
        """EPrints alone gives the work's own page, and its DOI, as plain relations."""
        is_eprints = self.page and self.page.rule == "dc:relation" and not self.is_open_journal_systems
        return bool(is_eprints) or "/altIdentifier/" in relation

    def _page(self) -> Found[str] | None:
        pages = list(self._pages())
        own = [link for link in pages if not link.is_related]
        ranked = (
            *(link for link in own if self._ends_with_own_id(link.url)),
            *(link for link in own if _BY_HANDLE.search(link.url)),
            *(link for link in pages if self._ends_with_own_id(link.url)),
            *(link for link in own if site_of(link.url) in self._elements.identifier.lower()),
            *own,
        )
        return Found(ranked[0].url, ranked[0].value.rule) if ranked else None

    def _pages(self) -> Iterator[_Link]:
        for link in self._links:
            if galley := link.galley:
                link = link._replace(url=ojs.spelt_like(link.url, galley.expand(r"\1/view/\2")))
            is_elsewhere = _RESOLVER.match(link.url) or _ELIBRARY.fullmatch(link.url)
            is_page = not (link.is_file or is_elsewhere or _is_a_home_page(link.url))
            if is_page and (address := web.locate(link.url)):
                # The fragment may be all that tells the articles of one page apart.
                fragment = urlsplit(link.url).fragment
                yield link._replace(url=address.url + (fragment and f"#{fragment}"))

    def _ends_with_own_id(self, url: str) -> bool:
        path = ojs.as_path(url)
        return path.rstrip("/").rpartition("/")[2].lower() == self._own_id and "/issue/" not in path


def _address_in(value: Value) -> str | None:
    text = resolver_address(handle[1]) if (handle := _HANDLE.fullmatch(value.text)) else value.text
    text = re.sub("(?i)^ur[il] ?: ?", "", text)
    is_one_address = is_web_address(text) and (" " not in text or _PDF.search(text))
    if not is_one_address or "thumbnail" in value.role or _PICTURE.search(text):
        return None
    try:
        parts = urlsplit(safe_url_string(text))
    except ValueError:
        return None
    return parts.geturl() if web.locate(f"{parts.scheme}://{parts.netloc}/") else None


def _is_a_home_page(url: str) -> bool:
    parts = urlsplit(url)
    return not (parts.path.strip("/") or parts.query or parts.fragment)


def _doi_of(text: str) -> str | None:
    return bare_doi(_NAMED_DOI.sub("", text))
