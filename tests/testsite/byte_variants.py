"""Other bytes for the same page. Each is a fault that should change no record."""

import gzip
import re
from collections.abc import Callable

from .faults import Fault
from .messages import HTML, Request, Response

_CP1251 = "text/html; charset=windows-1251"
_META_CHARSET = re.compile(r"<meta[^<>]*charset[^<>]*>", re.IGNORECASE)
_MARKUP_OR_SPACE = re.compile(r"(<script.*?</script>|<style.*?</style>|<[^<>]*>)|(?<=\w) (?=\w)", re.DOTALL)


def _variant(edit: Callable[[str], str] = str, encoding: str = "utf-8", content_type: str = HTML) -> Fault:
    def fault(request: Request, response: Response) -> Response:
        if response.headers["Content-Type"] != HTML or not response.body:
            return response
        body = edit(response.body.decode()).encode(encoding, "xmlcharrefreplace")
        return Response(response.status, body, response.headers | {"Content-Type": content_type})

    return fault


def _gzip(request: Request, response: Response) -> Response:
    return response.as_gzip(gzip.compress(response.body, mtime=0)) if response.body else response


BYTE_VARIANTS: dict[str, Fault] = {
    "cp1251": _variant(
        lambda html: _META_CHARSET.sub('<meta charset="windows-1251">', html), "cp1251", _CP1251
    ),
    "cp1251-undeclared": _variant(lambda html: _META_CHARSET.sub("", html), "cp1251", "text/html"),
    # In these two the <meta> tag is wrong, and the Content-Type header is right.
    "cp1251-as-utf8": _variant(encoding="cp1251", content_type=_CP1251),
    "utf8-as-cp1251": _variant(lambda html: _META_CHARSET.sub('<meta charset="windows-1251">', html)),
    "bom": _variant(encoding="utf-8-sig"),
    "crlf": _variant(lambda html: html.replace("\n", "\r\n")),
    "no-break-spaces": _variant(lambda html: _MARKUP_OR_SPACE.sub(lambda match: match[1] or "\xa0", html)),
    "upper-case-tags": _variant(lambda html: re.sub(r"</?[a-z]\w*", lambda match: match[0].upper(), html)),
    "unclosed-tags": _variant(lambda html: re.sub(r"</(?:p|li|head|body|html)>", "", html)),
    "gzip": _gzip,
}
