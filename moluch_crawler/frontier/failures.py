"""How a page ends when its request gave no page to read."""

from http.client import responses

from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadCancelledError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    IgnoreRequest,
    ResponseDataLossError,
)
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError

from moluch_crawler.crawl.control import Interrupted
from moluch_crawler.download import Unreachable, UnusableProxy
from moluch_crawler.extraction.bodies import BrokenBody, TooLarge
from moluch_crawler.extraction.document import PageTooComplex
from moluch_crawler.extraction.not_content import why_not_content
from moluch_crawler.extraction.text import clean
from moluch_crawler.harvest.responses import document_of
from moluch_crawler.sources.reading import PageFailed, PageMissing, PageSkipped
from moluch_crawler.store.pages import Ending
from moluch_crawler.store.tables import State
from moluch_crawler.terminal.console import without_passwords


class Disallowed(PageSkipped):
    """By robots.txt."""


EXPECTED = (PageFailed, PageMissing, PageSkipped)
"""What a spider raises on purpose."""

_STATES = {
    Interrupted: State.QUEUED,
    Disallowed: State.DISALLOWED,
    PageMissing: State.MISSING,
    PageSkipped: State.SKIPPED,
}
_CAUSES = {
    DownloadTimeoutError: "no whole answer within the time limit (DOWNLOAD_TIMEOUT)",
    DownloadCancelledError: "the body is over the size limit (DOWNLOAD_MAXSIZE)",
    ResponseDataLossError: "the body was cut short",
    CannotResolveHostError: "the host's name cannot be found",
}
_REDIRECT_LOOP = "max redirections reached"
_LONGEST_REASON = 300


def ending_for(error: BaseException, *, is_own_request: bool = False) -> Ending:
    if is_own_request and type(error) is IgnoreRequest and str(error) != _REDIRECT_LOOP:
        return Ending(State.SKIPPED, f"a middleware has dropped it ({describe(error)})")
    if isinstance(error, HttpError):
        status = error.response.status
        if status == 304:
            return Ending(State.DONE, status=status)
        return Ending(
            State.MISSING if status in (404, 410) else State.FAILED, describe_status(error.response), status
        )
    state = next((state for kind, state in _STATES.items() if isinstance(error, kind)), State.FAILED)
    return Ending(state, describe(error))


def describe_status(response: Response) -> str:
    status = f"HTTP {response.status} {responses.get(response.status, '')}".strip()
    if response.status in (403, 429, 503) and len(response.body) < 2**20:
        try:
            if kind := why_not_content(document_of(response)):
                return f"{status}, {kind}"
        except PageTooComplex:
            pass
    return status


def describe(error: BaseException) -> str:
    for kind, cause in _CAUSES.items():
        if isinstance(error, kind):
            return cause
    text = without_passwords(clean(str(error)))
    if isinstance(error, DownloadConnectionRefusedError):
        text = text if isinstance(error, Unreachable) else "no connection can be made"
    elif isinstance(error, DownloadFailedError):
        text = f"the connection was dropped ({text})"
    elif text == _REDIRECT_LOOP:
        text = "a redirect loop, or too many redirects (REDIRECT_MAX_TIMES)"
    elif not isinstance(error, (*EXPECTED, BrokenBody, TooLarge, UnusableProxy)):
        text = f"{type(error).__name__}: {text}"
    return text[:_LONGEST_REASON]
