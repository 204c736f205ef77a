"""Recognises passwords, tokens and keys by their names, and masks them in URLs and messages."""

import hashlib
import re
from base64 import b64decode
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote, unquote_plus

MASK = "***"
ARCHIVE_MASK = b"masked-"
"""The replacement of a credential in a WARC file begins with this."""

_SECRET_NAME = re.compile(
    r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd|jwt|auth|sig)(?![a-z])|secret(?!ar)|(?<!allow-)credential|signature"
    r"|authori[sz]ation|cookie|sess(?:ion)?[_-]?(?:id|key)|(?:api|access|app|auth|private|subscription|user|ws)[_-]?key"
    r"|(?<!resumption)(?<!page)(?<!page_)(?<!next)(?<!next_)token",
    re.I,
)
# Sites use these names for the ids of pages too, so the value decides.
_DOUBTFUL_NAME = re.compile(r"(?:\w*[._-])?(?:key|sid|session)", re.I)
_PARAMETER = re.compile(r"""(?<=[?&;#])([\w.%\[\]-]{1,100})=([^&;#\s"'<>]*[^&;#\s"'<>.,:)])""")
_PORT = r"""\d+(?:[/?#]|['"][,)\]}])"""
_AFTER_A_SCHEME = rf"(://[^\s:/\[]{{0,200}}:)(?!{_PORT})\S{{1,500}}@"
_IN_QUOTES = r"""(['"][\w.%+-]{1,200}:)(?!//|\d+/)[^\s'"]{1,500}@"""
_PASSWORD = re.compile(f"{_AFTER_A_SCHEME}|{_IN_QUOTES}")


def is_secret(name: str, value: str) -> bool:
    """Return whether a parameter, header, cookie or argument of this name and value is a credential."""
    return bool(
        _SECRET_NAME.search(name)
        or (_DOUBTFUL_NAME.fullmatch(name) and len(value) >= 8 and not value.isdigit())
    )


def masked(text: str) -> str:
    """Mask the passwords of URLs in the text, and the values of parameters such as `api_key`."""
    text = _PASSWORD.sub(rf"\1\2{MASK}@", text)
    return _PARAMETER.sub(lambda pair: f"{pair[1]}={MASK}" if is_secret(*pair.groups()) else pair[0], text)


def masked_argument(name: str, value: str) -> str:
    """Return the value of a spider argument as it may be shown, with any credential masked."""
    return MASK if is_secret(name, value) else masked(value)


def secret_parameters(url: str) -> list[tuple[str, str]]:
    """Return the name and value of each parameter of the URL that is a credential."""
    return [(name, value) for name, value in _PARAMETER.findall(url) if is_secret(name, value)]


def credentials_in(header: str) -> list[str]:
    """Return the token in a header's value, and the decoded password too if it is Basic authentication."""
    scheme, _, credentials = header.rpartition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return [credentials, b64decode(credentials).decode(errors="replace").partition(":")[2]]
    return [credentials]


def masks_of_value(value: str) -> dict[bytes, bytes]:
    """Map each spelling of a credential to its replacement, unless it could be a word or number of an article."""
    if len(value) < 20 and (len(value) < 6 or value.isalpha() or value.isdigit()):
        return {}
    spellings = (value, unquote(value), unquote_plus(value), quote(value, safe=""), quote_plus(value))
    return {each.encode(): _archive_mask(each) for each in spellings}


def masks_of_urls(urls: Iterable[str]) -> dict[bytes, bytes]:
    """Map the credentials in the URLs' parameters to their replacements. `reparse` applies it in reverse."""
    masks = {}
    for url in urls:
        for name, value in secret_parameters(url):
            masks[f"{name}={value}".encode()] = f"{name}=".encode() + _archive_mask(value)
            masks |= masks_of_value(value)
    return masks


def replaced(data: bytes, replacements: dict[bytes, bytes]) -> bytes:
    """Apply the replacements to the data, the longest first."""
    for old in sorted(replacements, key=len, reverse=True):
        data = data.replace(old, replacements[old])
    return data


def _archive_mask(value: str) -> bytes:
    # Four digits tell a user's few keys apart, and are too few to recover one from.
    return ARCHIVE_MASK + hashlib.sha256(value.encode()).hexdigest()[:4].encode()
