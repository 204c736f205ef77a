"""Why no answer came, as one of Scrapy's own errors, in words that a user can act on."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from OpenSSL import SSL
from scrapy.core.downloader.handlers.http11 import TunnelError
from scrapy.exceptions import CannotResolveHostError, DownloadConnectionRefusedError, DownloadFailedError
from twisted.internet.error import ConnectError, ConnectionClosed
from twisted.web.client import RequestTransmissionFailed

from moluch_crawler.download.parser import BadHead


class Unreachable(DownloadConnectionRefusedError):
    """Its message is the whole reason."""


class UnusableProxy(Exception):
    """No retry would help."""


def refusal(proxy: str, status: int) -> Unreachable | UnusableProxy:
    if status == 407:
        return UnusableProxy(f"the proxy {proxy} wants a valid name and password (HTTP 407)")
    return Unreachable(f"the proxy {proxy} opens no connection to the site (HTTP {status})")


@contextmanager
def in_plain_words(proxy: str | None) -> Iterator[None]:
    try:
        yield
    except TunnelError as error:
        # Only the status: the proxy's own words may repeat the password.
        if status := re.search(r"\[\{'status': (\d+)", str(error)):
            raise refusal(str(proxy), int(status[1])) from None
        raise Unreachable(f"the proxy {proxy} does not answer in HTTP") from None
    except (ConnectError, DownloadConnectionRefusedError, CannotResolveHostError) as error:
        if proxy:
            raise Unreachable(f"no connection can be made to the proxy {proxy}") from error
        if isinstance(error, ConnectError):
            # Such as a network with no route, which Scrapy leaves as Twisted's error.
            raise DownloadConnectionRefusedError(str(error)) from error
        raise
    except (DownloadFailedError, RequestTransmissionFailed) as error:
        reasons = getattr(error.__cause__ or error, "reasons", None)
        raise _dropped(reasons[0].value if reasons else error) from error


def _dropped(cause: BaseException) -> Exception:
    if isinstance(cause, SSL.Error):
        tls = cause.__cause__ or cause
        if isinstance(tls, ssl.SSLCertVerificationError):
            why = str(getattr(tls, "verify_message", None) or tls).rstrip(".")
            return Unreachable(f"its TLS certificate cannot be verified ({why})")
        return Unreachable(f"no TLS connection can be agreed on ({getattr(tls, 'reason', None) or tls})")
    if isinstance(cause, BadHead):
        return DownloadFailedError(str(cause))
    return DownloadFailedError("before an answer came" if isinstance(cause, ConnectionClosed) else str(cause))
