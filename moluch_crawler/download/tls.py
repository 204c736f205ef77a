"""TLS that trusts what the system trusts, as offices and antivirus programs sign pages anew.

truststore asks Windows and macOS themselves, but works only with Python's `ssl`, and Twisted only with
pyOpenSSL. So Twisted is handed an `ssl` connection that answers to pyOpenSSL's names.
"""

import logging
import os
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any, TypeVar

import certifi
import truststore
from OpenSSL import SSL, crypto
from scrapy.settings import BaseSettings
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer  # type: ignore[import-untyped]

from moluch_crawler.terminal.console import say

logger = logging.getLogger(__name__)
_T = TypeVar("_T")


@implementer(IPolicyForHTTPS)
class SystemTrust:
    def __init__(self, settings: BaseSettings) -> None:
        self._settings = settings

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        is_verbose = self._settings.getbool("DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING")
        return _Creator(self._context, hostname.decode("ascii").rstrip("."), is_verbose)

    @cached_property
    def _context(self) -> ssl.SSLContext:
        settings, context = self._settings, truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # For a system with no certificates of its own, such as a bare container.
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
                say(f"Warning: SSL_CERT_FILE={own} is not used: {cause}.", logging.WARNING)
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
class _Creator:
    def __init__(self, context: ssl.SSLContext, host: str, is_verbose: bool) -> None:
        self._arguments = context, host, is_verbose

    def clientConnectionForTLS(self, tlsProtocol: object) -> Any:
        return _Connection(*self._arguments)


class _Connection:
    """As much of `OpenSSL.SSL.Connection` as Twisted's TLS transport calls."""

    def __init__(self, context: ssl.SSLContext, host: str, is_verbose: bool) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host)
        self._is_verbose = is_verbose
        self._is_verified = False
        self._refusal: SSL.Error | None = None
        self._certificate: crypto.X509 | None = None

    def set_connect_state(self) -> None:
        pass

    def set_app_data(self, protocol: object) -> None:
        pass

    def do_handshake(self) -> None:
        if self._refusal:
            raise self._refusal
        try:
            _translating(self._tls.do_handshake)
        except SSL.WantReadError:
            raise
        except SSL.Error as error:
            self._refusal = error
            raise
        self._is_verified = True
        if der := self._tls.getpeercert(binary_form=True):
            self._certificate = crypto.load_certificate(crypto.FILETYPE_ASN1, der)
        if self._is_verbose:
            logger.debug("TLS connection to %s: %s", self._tls.server_hostname, self._tls.cipher())

    def send(self, data: bytes) -> int:
        self._require_verified()
        return _translating(self._tls.write, data)

    def recv(self, size: int) -> bytes:
        self._require_verified()
        if not (data := _translating(self._tls.read, size)):
            raise SSL.ZeroReturnError
        return data

    def _require_verified(self) -> None:
        """A read or a write would finish the handshake by itself, and truststore would not get to check it."""
        if self._refusal:
            raise self._refusal
        if not self._is_verified:
            if self._incoming.eof:
                raise SSL.SysCallError(-1, "Unexpected EOF")
            raise SSL.WantReadError

    def shutdown(self) -> bool:
        """Says goodbye, and waits for no answer: HTTP has its own ways to tell that a body is whole."""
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


def _translating(call: Callable[..., _T], *arguments: object) -> _T:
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
