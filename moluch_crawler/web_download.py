"""The download handler of `web`: it reads no body that is not HTML."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest, StopDownload
from scrapy.http import Headers, Response

from moluch_crawler.download import HttpHandler
from moluch_crawler.harvest.responses import header_text
from moluch_crawler.sources.reading import ANY_TYPE, PageSkipped

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_KIND = "content_kind"


class NotHtml(PageSkipped, IgnoreRequest):
    pass


class WebHandler(HttpHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(_stop_unless_html, signals.headers_received)

    async def download_request(self, request: Request) -> Response:
        try:
            response = await super().download_request(request)
        except DownloadCancelledError:
            if request.meta.get(_KIND) == "":
                raise NotHtml("not an HTML page (a large file of no stated type)") from None
            raise
        finally:
            kind = request.meta.pop(_KIND, "")
        if 200 <= response.status < 300 and _is_other_than_html(kind):
            raise NotHtml(f"not an HTML page ({kind[:80]})")
        return response


def _stop_unless_html(headers: Headers, request: Request, body_length: object) -> None:
    if "lease" not in request.meta or ANY_TYPE in request.meta:
        return
    kind = header_text(headers, "Content-Type").partition(";")[0].strip().lower()
    request.meta[_KIND] = kind
    # The signal does not give the status. A redirect must come whole, as only then is its server's address known.
    if _is_other_than_html(kind) and body_length != 0 and "Location" not in headers:
        raise StopDownload(fail=False)


def _is_other_than_html(kind: str) -> bool:
    return bool(kind) and not kind.startswith(_HTML_TYPES)
