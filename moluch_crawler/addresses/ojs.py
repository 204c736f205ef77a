"""Open Journal Systems spells each address in one of two ways, as its server allows.

`index.php/les/article/view/3` is `index.php?journal=les&page=article&op=view&path[]=3`.
"""

from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

_SCRIPT = "/index.php"
_PARTS, _REST = ("journal", "page", "op"), "path[]"


def as_path(url: str) -> str:
    """Any other address stays as it is."""
    if "journal=" not in url:
        return url
    parts = urlsplit(url)
    pairs = parse_qsl(parts.query)
    named = dict(pairs)
    if "journal" not in named or not parts.path.endswith((_SCRIPT, "/")):
        return url
    segments = [named[name] for name in _PARTS if name in named]
    segments += [value for name, value in pairs if name == _REST]
    folder = parts.path.removesuffix(_SCRIPT).rstrip("/")
    path = "/".join([folder + _SCRIPT, *(quote(each, safe="") for each in segments)])
    others = [pair for pair in pairs if pair[0] not in (*_PARTS, _REST)]
    return parts._replace(path=path, query=urlencode(others)).geturl()


def as_query(url: str) -> str:
    parts = urlsplit(url)
    folder, script, rest = parts.path.partition(_SCRIPT)
    segments = [unquote(each) for each in rest.split("/") if each]
    pairs = [*zip(_PARTS, segments, strict=False), *((_REST, each) for each in segments[len(_PARTS) :])]
    query = "&".join(filter(None, [urlencode(pairs), parts.query]))
    return parts._replace(path=folder + script, query=query).geturl()


def spelt_like(model: str, url: str) -> str:
    """`url` is spelt as a path."""
    return url if as_path(model) == model else as_query(url)
