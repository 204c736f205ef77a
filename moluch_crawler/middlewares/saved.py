"""Answers a request with the copy that the collection has saved, when a page is to be read a second time."""

from scrapy import Request
from scrapy.http import HtmlResponse, Response

from moluch_crawler.extensions.responses import SAVED_COPY
from moluch_crawler.extraction.pages import Download


class SavedPageMiddleware:
    """Returns the saved copy. It comes before robots.txt and the rate limit, as nothing is sent to the site."""

    def process_request(self, request: Request) -> Response | None:
        saved: Download | None = request.meta.get(SAVED_COPY)
        if saved is None:
            return None
        # Without its length, a page that omits its last end tags would be taken for one that was cut short.
        headers = {
            "Content-Type": saved.content_type.encode("latin-1"),
            "Content-Length": b"%d" % len(saved.body),
        }
        return HtmlResponse(saved.url, headers=headers, body=saved.body, flags=["cached"])
