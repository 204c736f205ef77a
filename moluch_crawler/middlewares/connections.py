"""Adapts Twisted's connections to real servers and networks.

It parses response headers as browsers do, verifies TLS with the system's certificates, and keeps requests
from public pages away from private IP addresses.
"""

import logging
import os
import re
import ssl
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

import certifi
import truststore
from OpenSSL import SSL, crypto
from scrapy.core.downloader.handlers.http11 import (
    _LenientHTTP11ClientFactory,
    _LenientHTTP11ClientProtocol,
    _LenientHTTPClientParser,
)
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.defer import maybe_deferred_to_future
from twisted.internet.defer import Deferred
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator
from twisted.python.failure import Failure
from twisted.web.client import HTTPConnectionPool
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer  # type: ignore[import-untyped]

from moluch_crawler.errors import Cause, PageSkipped
from moluch_crawler.utils.console import warn
from moluch_crawler.utils.urls import PRIVATE_REASON, is_private

MAX_HEADER_BYTES = 2**20
"""This is four times what Chromium accepts."""

_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_LENGTHS = re.compile(rb"\d+(?:\s*,\s*\d+)*")


logger = logging.getLogger(__name__)
_T = TypeVar("_T")

FROM_PRIVATE = "private"
"""This flag marks a response that came from a private IP address."""


class BadHeaders(Exception):
    """The status line or the headers of a response cannot be read."""


class PrivateAddressRefused(PageSkipped, IgnoreRequest):
    """The request was refused because it would reach a private IP address."""

    def __init__(self, reason: str = PRIVATE_REASON) -> None:
        super().__init__(reason, Cause.PRIVATE)


class _Parser(_LenientHTTPClientParser):
    """Accepts the malformed headers that browsers accept, where Twisted would drop the connection."""

    MAX_LENGTH = MAX_HEADER_BYTES
    _header_bytes = 0
    _has_status = False

    def lineReceived(self, line: bytes) -> None:
        self._header_bytes += len(line) + 1
        if self._header_bytes > MAX_HEADER_BYTES:
            self.lineLengthExceeded(line)
        # Some scripts print a line break before the status line.
        if self._has_status or line.strip():
            super().lineReceived(line)

    def lineLengthExceeded(self, line: bytes) -> None:
        raise BadHeaders(f"its headers are over the limit of {MAX_HEADER_BYTES >> 20} MB")

    def statusReceived(self, status: bytes) -> None:
        if not status.lstrip().upper().startswith(b"HTTP/"):
            raise BadHeaders("the answer is not HTTP")
        self._has_status = True
        super().statusReceived(b" ".join(status.split()))  # type: ignore[no-untyped-call]

    def headerReceived(self, name: bytes, value: bytes) -> None:
        name = name.strip().lower()
        if not _NAME.fullmatch(name) or (name == b"content-length" and not _LENGTHS.fullmatch(value)):
            return
        if name == b"transfer-encoding":
            if not value.lower().endswith(b"chunked"):
                return
            value = b"chunked"
            # Twisted keeps this header to itself, but it is what tells that the body came whole.
            self.headers.setRawHeaders(name, [value])
        super().headerReceived(name, value)  # type: ignore[no-untyped-call]

    def allHeadersReceived(self) -> None:
        # Twisted knows only the bare word "close", and would send the next request down a closing connection.
        if self._server_closes():
            self.connHeaders.setRawHeaders(b"connection", [b"close"])
        super().allHeadersReceived()  # type: ignore[no-untyped-call]

    def _server_closes(self) -> bool:
        """Return whether the server closes the connection after this response (RFC 9112, section 9.3)."""
        listed = b",".join(self.connHeaders.getRawHeaders(b"connection", []))
        options = {option.strip() for option in listed.lower().split(b",")}
        return b"close" in options or (self.response.version[1:] < (1, 1) and b"keep-alive" not in options)


class _Protocol(_LenientHTTP11ClientProtocol):
    def request(self, request: Any) -> Any:
        answer = super().request(request)
        # Twisted hard-codes its parser's class, so it is replaced here, as Scrapy does.
        self._parser.__class__ = _Parser
        return answer


class TolerantClientFactory(_LenientHTTP11ClientFactory):
    """Makes HTTP connections that parse responses with `_Parser`."""

    def buildProtocol(self, addr: object) -> _Protocol:
        return _Protocol(self._quiescentCallback)  # type: ignore[no-untyped-call]


@implementer(IPolicyForHTTPS)
class SystemTrust:
    """Trusts the certificates that the system trusts, as offices and antivirus programs re-sign pages.

    truststore asks Windows and macOS themselves, but works only with Python's `ssl`, and Twisted only with
    pyOpenSSL. So Twisted is given an `ssl` connection that has pyOpenSSL's methods.
    """

    def __init__(self, settings: BaseSettings) -> None:
        self._settings = settings

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        is_verbose = self._settings.getbool("DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING")
        return _ConnectionCreator(self._context, hostname.decode("ascii").rstrip("."), is_verbose)

    @cached_property
    def _context(self) -> ssl.SSLContext:
        settings, context = self._settings, truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # Some systems, such as a bare container, have no certificates of their own.
        context.load_verify_locations(certifi.where())
        if own := os.environ.get("SSL_CERT_FILE"):
            try:
                context.load_verify_locations(own)
            except OSError as error:
                cause = (
                    "it holds no certificate in PEM form"
                    if isinstance(error, ssl.SSLError)
                    else error.strerror
                )
                warn(f"SSL_CERT_FILE={own} is not used: {cause}.")
        if lowest := settings["DOWNLOAD_TLS_MIN_VERSION"]:
            context.minimum_version = _version(lowest)
        if highest := settings["DOWNLOAD_TLS_MAX_VERSION"]:
            context.maximum_version = _version(highest)
        if ciphers := settings["DOWNLOADER_CLIENT_TLS_CIPHERS"]:
            context.set_ciphers(ciphers)
        return context


def _version(name: str) -> ssl.TLSVersion:
    return ssl.TLSVersion[name.removesuffix(".0").replace(".", "_")]


@implementer(IOpenSSLClientConnectionCreator)
class _ConnectionCreator:
    def __init__(self, context: ssl.SSLContext, host: str, is_verbose: bool) -> None:
        self._arguments = context, host, is_verbose

    def clientConnectionForTLS(self, tlsProtocol: object) -> Any:
        return _Connection(*self._arguments)


class _Connection:
    """Implements the methods of `OpenSSL.SSL.Connection` that Twisted's TLS transport calls."""

    def __init__(self, context: ssl.SSLContext, host: str, is_verbose: bool) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)
        self._is_verbose = is_verbose
        self._is_verified = False
        self._handshake_error: SSL.Error | None = None
        self._certificate: crypto.X509 | None = None

    def set_connect_state(self) -> None:
        pass

    def set_app_data(self, protocol: object) -> None:
        pass

    def do_handshake(self) -> None:
        if self._handshake_error:
            raise self._handshake_error
        try:
            _with_pyopenssl_errors(self._tls.do_handshake)
        except SSL.WantReadError:
            raise
        except SSL.Error as error:
            self._handshake_error = error
            raise
        self._is_verified = True
        if der := self._tls.getpeercert(binary_form=True):
            self._certificate = crypto.load_certificate(crypto.FILETYPE_ASN1, der)
        if self._is_verbose:
            logger.debug("TLS connection to %s: %s", self._tls.server_hostname, self._tls.cipher())

    def send(self, data: bytes) -> int:
        self._require_verified()
        return _with_pyopenssl_errors(self._tls.write, data)

    def recv(self, size: int) -> bytes:
        self._require_verified()
        if not (data := _with_pyopenssl_errors(self._tls.read, size)):
            raise SSL.ZeroReturnError
        return data

    def _require_verified(self) -> None:
        """Raise unless the handshake has been verified.

        A read or a write would finish the handshake by itself, and truststore would not get to check it.
        """
        if self._handshake_error:
            raise self._handshake_error
        if not self._is_verified:
            if self._incoming.eof:
                raise SSL.SysCallError(-1, "Unexpected EOF")
            raise SSL.WantReadError

    def shutdown(self) -> bool:
        """Close TLS without waiting for a reply, since HTTP has its own ways to tell that a body is whole."""
        if self._is_verified:
            with suppress(ssl.SSLError):
                self._tls.unwrap()
        return True

    def bio_write(self, data: bytes) -> None:
        self._incoming.write(data)

    def bio_read(self, size: int) -> bytes:
        if not self._outgoing.pending:
            raise SSL.WantReadError
        return self._outgoing.read()

    def bio_shutdown(self) -> None:
        self._incoming.write_eof()

    def get_peer_certificate(self) -> crypto.X509 | None:
        return self._certificate


def _with_pyopenssl_errors(call: Callable[..., _T], *arguments: object) -> _T:
    """Call a method of `ssl`, and raise its errors as the pyOpenSSL errors that Twisted expects."""
    try:
        return call(*arguments)
    except ssl.SSLWantReadError:
        raise SSL.WantReadError from None
    except ssl.SSLZeroReturnError:
        raise SSL.ZeroReturnError from None
    except ssl.SSLEOFError:
        raise SSL.SysCallError(-1, "Unexpected EOF") from None
    except OSError as error:
        raise SSL.Error([("", "", str(error))]) from error


async def is_private_host(host: str, *, look_up: bool) -> bool:
    """Return whether the host is private or, with `look_up`, resolves to a private address.

    A name that does not resolve counts as public, because behind a proxy public names often do not.
    """
    if is_private(host):
        return True
    if not look_up:
        return False
    addresses = await maybe_deferred_to_future(_Lookup(_reactor().nameResolver, host).addresses)
    return any(is_private(address.host) for address in addresses)


def came_from_private(response: Response) -> bool:
    """Return whether the response came from a private address.

    A response that was stopped at its headers has no address. It counts as private, which is safe as it has
    no links.
    """
    return response.ip_address is None or is_private(str(response.ip_address))


class PublicPool(HTTPConnectionPool):
    """Connects only to public addresses. The address that is checked is the one that is connected to."""

    def __init__(self, max_per_host: int) -> None:
        super().__init__(_reactor())  # type: ignore[no-untyped-call]
        self.maxPersistentPerHost = max_per_host

    def getConnection(self, key: Hashable, endpoint: Any) -> Deferred[Any]:
        return super().getConnection(key, _PublicEndpoint(endpoint))  # type: ignore[arg-type]


class _PublicEndpoint:
    """Wraps an endpoint, and acts as its name resolver during `connect` to hide private addresses from it."""

    def __init__(self, endpoint: Any) -> None:
        self._endpoint = endpoint
        self._resolver = _reactor().nameResolver
        self._has_only_private = False

    def connect(self, factory: Any) -> Any:
        _reactor().installNameResolver(self)
        try:
            return self._endpoint.connect(factory).addCallbacks(self._connected, self._failed)
        finally:
            _reactor().installNameResolver(self._resolver)

    def resolveHostName(self, receiver: Any, host: str, portNumber: int = 0) -> None:
        def pass_on(addresses: list[Any]) -> None:
            public = [address for address in addresses if not is_private(address.host)]
            self._has_only_private = bool(addresses) and not public
            for address in public:
                receiver.addressResolved(address)
            receiver.resolutionComplete()

        _Lookup(self._resolver, host, portNumber).addresses.addCallback(pass_on)

    def _connected(self, protocol: Any) -> Any:
        # This check still works if a later Twisted resolves names in some other way.
        if is_private(protocol.transport.getPeer().host):
            protocol.transport.abortConnection()
            raise PrivateAddressRefused
        return protocol

    def _failed(self, failure: Failure) -> Failure:
        if self._has_only_private:
            raise PrivateAddressRefused
        return failure


class _Lookup:
    """Collects the addresses of a host name, as Twisted's IResolutionReceiver."""

    def __init__(self, resolver: Any, host: str, port: int = 0) -> None:
        self.addresses: Deferred[list[Any]] = Deferred()
        self._found: list[Any] = []
        resolver.resolveHostName(self, host, port)

    def resolutionBegan(self, resolution: object) -> None:
        pass

    def addressResolved(self, address: object) -> None:
        self._found.append(address)

    def resolutionComplete(self) -> None:
        self.addresses.callback(self._found)


def _reactor() -> Any:
    # Importing it at the top of the module would install the wrong reactor.
    from twisted.internet import reactor

    return reactor
