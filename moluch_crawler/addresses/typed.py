"""An address as people type it."""

import ipaddress
import re
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

WRAPPING = " \t\"'«»“”„‘’<>"
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u00ad\u200b\u200e\u200f\u2060\x1a"))
_HOST = re.compile(r"localhost|(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?")
_TYPED_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.I)


def parse_address(text: str) -> str | None:
    """An http or https address, or None. Without a scheme it is https, or http on this machine."""
    text = text.translate(INVISIBLE).strip().strip(WRAPPING)
    if not text or any(character.isspace() for character in text):
        return None
    has_scheme = bool(_TYPED_SCHEME.match(text))
    try:
        parts = urlsplit(text if has_scheme else f"//{text.removeprefix('//')}")
        host = parts.hostname
        if not host or parts.port == 0 or parts.username is not None:
            return None
        if not has_scheme:
            if not (_HOST.fullmatch(host) or _plainly_written_ip(host) or parts.port):
                return None
            is_local = host == "localhost" or bool((ip := _plainly_written_ip(host)) and ip.is_loopback)
            parts = parts._replace(scheme="http" if is_local else "https")
        if parts.scheme not in ("http", "https") or not (
            _plainly_written_ip(host) or re.fullmatch(r"[\w.-]+", host)
        ):
            return None
        return safe_url_string(
            parts._replace(netloc=parts.netloc.lower(), path=parts.path or "/", fragment="").geturl()
        )
    except ValueError:
        return None


def _plainly_written_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
