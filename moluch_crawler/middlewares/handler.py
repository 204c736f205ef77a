"""The download handler extends Scrapy's with proxy checks, clear errors and a guard on private addresses."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from urllib.request import getproxies

from OpenSSL import SSL
from scrapy import Request, signals
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler, TunnelError
from scrapy.crawler import Crawler
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadCancelledError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    IgnoreRequest,
    StopDownload,
)
from scrapy.http import Headers, Response
from scrapy.utils.httpobj import urlparse_cached
from twisted.internet.error import ConnectError, ConnectionClosed
from twisted.web.client import RequestTransmissionFailed

from moluch_crawler.errors import Cause, PageFailed, PageSkipped
from moluch_crawler.extensions.responses import ANY_TYPE, header_text
from moluch_crawler.extraction.oai.requests import SET_FRAGMENT
from moluch_crawler.middlewares.connections import (
    FROM_PRIVATE,
    BadHeaders,
    PrivateAddressRefused,
    PublicPool,
    SystemTrust,
    TolerantClientFactory,
    came_from_private,
    is_private_host,
)
from moluch_crawler.utils.urls import PUBLIC_ONLY

_CREDENTIALS = re.compile(rb"^((?:https?:)?//)[^/?#]*@", re.I)

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_CONTENT_TYPE = "content_type"
"""This meta key passes the content type from the `headers_received` signal to WebHandler."""


class Unreachable(PageFailed, DownloadConnectionRefusedError):
    """The server cannot be reached. The message gives the whole reason in words for the user."""


class UnusableProxy(PageFailed):
    """The proxy cannot be used, and a retry would not help."""


class NotHtml(PageSkipped, IgnoreRequest):
    """The response is not an HTML page, so the `web` spider skips it."""


class _Transport(HTTP11DownloadHandler):
    """Holds everything that depends on the internals of Scrapy's handler."""

    def __init__(self, crawler: Crawler, *, is_public_only: bool) -> None:
        super().__init__(crawler)
        if is_public_only:
            self._pool = PublicPool(self._pool.maxPersistentPerHost)
        self._pool._factory = TolerantClientFactory
        # This silences Scrapy's advice to accept a body that was cut short.
        self._fail_on_dataloss_warned = True
        if crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            self._contextFactory = SystemTrust(crawler.settings)  # type: ignore[assignment]
            # Scrapy's TLS logging reads pyOpenSSL's internals, so SystemTrust logs instead.
            self._tls_verbose_logging = False


class HttpHandler(_Transport):
    """Downloads a request, and refuses a private address if the request may reach only public ones."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler, is_public_only=False)

    @cached_property
    def _public(self) -> _Transport:
        """Return the transport for public addresses, whose own pool holds no unchecked connection."""
        return _Transport(self.crawler, is_public_only=True)

    async def download_request(self, request: Request) -> Response:
        proxy, is_guarded = _proxy_of(request), request.meta.get(PUBLIC_ONLY)
        # Only the proxy knows which address it connects to. Our own lookup is the best estimate.
        seems_private = is_guarded is not None and await is_private_host(
            urlparse_cached(request).hostname or "", look_up=bool(proxy)
        )
        if is_guarded and seems_private:
            raise PrivateAddressRefused
        download = self._public.download_request if is_guarded and not proxy else super().download_request
        with _explaining_errors(proxy):
            response = await download(request)
        is_from_private = seems_private if proxy else (not is_guarded and came_from_private(response))
        if is_from_private:
            response.flags.append(FROM_PRIVATE)
        if locations := response.headers.getlist("Location"):
            response.headers.setlist("Location", list(map(without_credentials, locations)))
        return _checked_proxy_response(request, response, proxy) if proxy else response

    async def close(self) -> None:
        await super().close()
        if "_public" in vars(self):
            await self._public.close()


class WebHandler(HttpHandler):
    """Downloads only HTML pages. Any other response is stopped at its headers."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        crawler.signals.connect(_stop_unless_html, signals.headers_received)

    async def download_request(self, request: Request) -> Response:
        try:
            response = await super().download_request(request)
        except DownloadCancelledError:
            if request.meta.get(_CONTENT_TYPE) == "":
                raise NotHtml("not an HTML page (a large file of no stated type)") from None
            raise
        finally:
            content_type = request.meta.pop(_CONTENT_TYPE, "")
        if 200 <= response.status < 300 and _is_other_than_html(content_type):
            raise NotHtml(f"not an HTML page ({content_type[:80]})")
        # Scrapy drops the fragment, and without it neither a crawl nor `reparse` knows the set of an OAI-PMH list.
        return response.replace(url=request.url) if SET_FRAGMENT in request.url else response


def _proxy_error(proxy: str, status: int) -> Unreachable | UnusableProxy:
    if status == 407:
        return UnusableProxy(f"the proxy {proxy} wants a valid name and password (HTTP 407)", Cause.PROXY)
    return Unreachable(f"the proxy {proxy} opens no connection to the site (HTTP {status})", Cause.PROXY)


@contextmanager
def _explaining_errors(proxy: str | None) -> Iterator[None]:
    """Turn a failed download into an error whose message tells the user the cause."""
    try:
        yield
    except TunnelError as error:
        # Scrapy gives the status only in this text. The rest is left out, as it may repeat the password.
        if status := re.search(r"\[\{'status': (\d+)", str(error)):
            raise _proxy_error(str(proxy), int(status[1])) from None
        raise Unreachable(f"the proxy {proxy} does not answer in HTTP", Cause.PROXY) from None
    except (ConnectError, DownloadConnectionRefusedError, CannotResolveHostError) as error:
        if proxy:
            raise Unreachable(f"no connection can be made to the proxy {proxy}", Cause.PROXY) from error
        if isinstance(error, ConnectError):
            # Scrapy leaves some errors as Twisted's, such as that of a network with no route.
            raise DownloadConnectionRefusedError(str(error)) from error
        raise
    except (DownloadFailedError, RequestTransmissionFailed) as error:
        reasons = getattr(error.__cause__ or error, "reasons", None)
        raise _connection_error(reasons[0].value if reasons else error) from error


def _connection_error(cause: BaseException) -> Exception:
    """Return the error to raise for a connection that failed before a response came."""
    if isinstance(cause, SSL.Error):
        tls = cause.__cause__ or cause
        if isinstance(tls, ssl.SSLCertVerificationError):
            why = str(getattr(tls, "verify_message", None) or tls).rstrip(".")
            return Unreachable(f"its TLS certificate cannot be verified ({why})", Cause.CERTIFICATE)
        return Unreachable(f"no TLS connection can be agreed on ({getattr(tls, 'reason', None) or tls})")
    if isinstance(cause, BadHeaders):
        return DownloadFailedError(str(cause))
    return DownloadFailedError("before an answer came" if isinstance(cause, ConnectionClosed) else str(cause))


def _proxy_of(request: Request) -> str | None:
    """Return the host and port of the request's proxy. Raise UnusableProxy for an unsupported kind."""
    if not (proxy_url := request.meta.get("proxy")):
        return None
    scheme, _, host_and_port = str(proxy_url).rpartition("://")
    proxy = host_and_port.rpartition("@")[2].rstrip("/")
    if scheme.lower().startswith("socks"):
        raise UnusableProxy(
            f"the proxy {proxy} is a SOCKS proxy, and only HTTP proxies can be used", Cause.SOCKS_PROXY
        )
    if scheme == "https" and request.url.startswith("https:"):
        from_environment = getproxies().get("https")
        if from_environment is None or "://" in from_environment:
            raise UnusableProxy(
                f"the proxy {proxy} is given as https://, and only http:// can be used", Cause.PROXY
            )
        # Scrapy takes https_proxy=HOST:PORT for a proxy that itself speaks TLS, and no other program does.
        request.meta["proxy"] = f"http://{host_and_port}"
        if "_auth_proxy" in request.meta:
            # Without this, a retry would lose the password.
            request.meta["_auth_proxy"] = request.meta["proxy"]
    return proxy


def _checked_proxy_response(request: Request, response: Response, proxy: str) -> Response:
    """Raise if the proxy wants a password, and mask the password if an error page quotes it."""
    if response.status == 407:
        raise _proxy_error(proxy, 407)
    secret = (request.headers.get("Proxy-Authorization") or b"").partition(b" ")[2].rstrip(b"=")
    if response.status >= 400 and secret and secret in response.body:
        return response.replace(body=response.body.replace(secret, b"*" * len(secret)))
    return response


def without_credentials(location: bytes) -> bytes:
    """Remove the name and password from a redirect's URL, so that they are not logged or stored."""
    return _CREDENTIALS.sub(rb"\1", location)


def _stop_unless_html(headers: Headers, request: Request, body_length: object) -> None:
    """Note the content type of a queued page's response, and stop the download unless it is HTML."""
    if "lease" not in request.meta or ANY_TYPE in request.meta:
        return
    content_type = header_text(headers, "Content-Type").partition(";")[0].strip().lower()
    request.meta[_CONTENT_TYPE] = content_type
    # The signal does not give the status. A redirect must come whole, as only then is its server's address known.
    if _is_other_than_html(content_type) and body_length != 0 and "Location" not in headers:
        raise StopDownload(fail=False)


def _is_other_than_html(content_type: str) -> bool:
    return bool(content_type) and not content_type.startswith(_HTML_TYPES)
