"""Turns an exception into a page's status, and a failure's cause into advice for the user."""

from collections.abc import Mapping
from contextlib import suppress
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

from moluch_crawler.errors import Cause, Disallowed, PageError, PageMissing, PageSkipped
from moluch_crawler.extensions.responses import document_of
from moluch_crawler.extraction.bodies import BrokenBody, TooLarge
from moluch_crawler.extraction.not_content import notice_error
from moluch_crawler.extraction.result import PageTooComplex
from moluch_crawler.extraction.text import clean
from moluch_crawler.middlewares.handler import Unreachable, UnusableProxy
from moluch_crawler.store.pages import PageStatus
from moluch_crawler.store.tables import State
from moluch_crawler.utils.console import clipped
from moluch_crawler.utils.credentials import masked


class Interrupted(IgnoreRequest):
    """The request was not sent because the run is stopping. Its page stays in the queue."""


_LONGEST_REASON = 300
_REDIRECT_LOOP = "max redirections reached"
"""Scrapy raises a bare IgnoreRequest for a redirect loop, so only this text identifies one."""
_STATES = {
    Interrupted: State.QUEUED,
    Disallowed: State.DISALLOWED,
    PageMissing: State.MISSING,
    PageSkipped: State.SKIPPED,
}
_REASONS = {
    DownloadTimeoutError: "no whole answer within the time limit (DOWNLOAD_TIMEOUT)",
    DownloadCancelledError: "the body is over the size limit (DOWNLOAD_MAXSIZE)",
    ResponseDataLossError: "the body was cut short",
    CannotResolveHostError: "the host's name cannot be found",
}
_CAUSE_OF_STATUS = {
    400: Cause.BAD_LINK,
    403: Cause.FORBIDDEN,
    429: Cause.RATE_LIMITED,
    503: Cause.UNAVAILABLE,
}
_PROGRAMMING_ERRORS = (AttributeError, IndexError, KeyError, NameError, TypeError, ValueError)

_IF_BLOCKED = (
    "The site may be blocking crawlers: wait, or ask its owners, then run the same command again "
    "(-s DOWNLOAD_DELAY=2 is slower, and -s MOLUCH_CONTACT=… says who you are)."
)
_IF_UNREADABLE = "Look at the page with `scrapy inspect`; once the site works, run the same command again."
CONNECTION_ADVICE: Mapping[Cause | None, str] = {
    Cause.CERTIFICATE: (
        "Check this computer's clock, and open the page in a browser. If your office or antivirus program "
        "signs pages anew, set SSL_CERT_FILE to its root certificate, a PEM file."
    ),
    Cause.SOCKS_PROXY: (
        "Set http_proxy and https_proxy to an HTTP proxy, as in http://HOST:PORT (most SOCKS programs "
        "offer one too), or unset them."
    ),
    Cause.PROXY: "Check http_proxy and https_proxy: the form is http://NAME:PASSWORD@HOST:PORT.",
}
"""The advice for causes that lie between this machine and the site."""
_ADVICE: Mapping[Cause | None, str] = {
    **CONNECTION_ADVICE,
    Cause.USER_CODE: "Correct the spider or the pipeline, then run the same command again.",
    Cause.ROBOTS: "Ask the site's owners for permission, or start from a page that is allowed.",
    Cause.BOT_CHECK: _IF_BLOCKED,
    Cause.FORBIDDEN: _IF_BLOCKED,
    Cause.RATE_LIMITED: _IF_BLOCKED,
    Cause.REJECTED: "`scrapy status --json` has the item. Correct what gave it, then run the same command again.",
    Cause.NO_CONTENT: _IF_UNREADABLE,
    Cause.LOST_ARTICLE: _IF_UNREADABLE,
}


def next_step(cause: Cause | None) -> str:
    """Return what the user should do about a page that failed for this cause."""
    return _ADVICE.get(cause, "Check the page in a browser; once the site works, run the same command again.")


def status_for(error: BaseException, *, is_own_request: bool = False) -> PageStatus:
    """Return the status of a page whose request or callback raised `error`."""
    if is_own_request and type(error) is IgnoreRequest and str(error) != _REDIRECT_LOOP:
        return PageStatus(State.SKIPPED, f"a middleware has dropped it ({describe(error)})")
    if isinstance(error, HttpError):
        return status_for_response(error.response)
    state = next((state for kind, state in _STATES.items() if isinstance(error, kind)), State.FAILED)
    cause = Cause.USER_CODE if type(error) in _PROGRAMMING_ERRORS else getattr(error, "cause", None)
    return PageStatus(state, describe(error), cause if isinstance(cause, Cause) else None)


def status_for_response(response: Response) -> PageStatus:
    """Return the status of a page whose response is not a success."""
    code = response.status
    if code == 304:
        return PageStatus(State.DONE, http_status=code)
    reason, cause = f"HTTP {code} {responses.get(code, '')}".strip(), _CAUSE_OF_STATUS.get(max(code, 400))
    if code > 400 and cause and len(response.body) < 2**20:
        with suppress(PageTooComplex):
            if notice := notice_error(document_of(response)):
                reason = f"{reason}, {notice}"
                cause = Cause.BOT_CHECK if notice.cause is Cause.BOT_CHECK else cause
    return PageStatus(State.MISSING if code in (404, 410) else State.FAILED, reason, cause, code)


def describe(error: BaseException) -> str:
    """Describe an exception in one line, without passwords."""
    for kind, reason in _REASONS.items():
        if isinstance(error, kind):
            return reason
    text = masked(clean(str(error)))
    if isinstance(error, DownloadConnectionRefusedError):
        text = text if isinstance(error, Unreachable) else "no connection can be made"
    elif isinstance(error, DownloadFailedError):
        text = f"the connection was dropped ({text})"
    elif text == _REDIRECT_LOOP:
        text = "a redirect loop, or too many redirects (REDIRECT_MAX_TIMES)"
    elif not isinstance(error, (PageError, BrokenBody, TooLarge, UnusableProxy)):
        text = f"{type(error).__name__}: {text}"
    return clipped(text, _LONGEST_REASON)
