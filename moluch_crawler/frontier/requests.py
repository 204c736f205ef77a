"""A spider's own request as JSON, with all that it needs to be sent again by a later process."""

from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.utils.request import request_from_dict

from moluch_crawler.values.typed_json import Unstorable, loaded_class, pack, path_of, unpack

# What one sending leaves in `meta`, and a spider passes on with `meta=response.meta`.
_OF_ONE_SENDING = frozenset(
    {
        "lease",
        "is_start_request",
        "link",
        "reading",
        "depth",
        "download_latency",
        "fetched_at",
        "sent_at",
        "free_retries",
        "has_timed_out",
        "waited_for_retry",
        "_auth_proxy",
        "_scheme_proxy",
    }
)
_DEFAULTS = {name: getattr(Request("data:,"), name) for name in Request.attributes}


class RequestCodec:
    def __init__(self, spider: Spider) -> None:
        self._spider = spider
        self._proxies: dict[str, str] = {}
        """Their passwords are not stored. A later run learns them from the spider's start requests."""

    def pack(self, request: Request) -> dict[str, Any]:
        """Raises Unstorable."""
        fields = {name: getattr(request, name) for name in request.attributes}
        fields["meta"] = self._lasting_meta(request.meta)
        # In place of the spider's errback, a request that was sent has the frontier's.
        fields["errback"] = getattr(request.errback, "of_spider", request.errback)
        fields["headers"] = {
            name.decode("latin-1"): [value.decode("latin-1") for value in values]
            for name, values in request.headers.items()
            if name != b"Proxy-Authorization"
        }
        try:
            for role in ("callback", "errback"):
                fields[role] = fields[role] and self._name_of(fields[role], role)
            changed = {name: value for name, value in fields.items() if value != _DEFAULTS.get(name, ...)}
            data = {name: pack(value, name) for name, value in changed.items()}
        except Unstorable as error:
            raise Unstorable(f"the request for {request.url} cannot be queued: its {error}") from None
        return data if type(request) is Request else data | {"class": path_of(type(request))}

    def unpack(self, data: dict[str, Any]) -> Request:
        """Raises ValueError if the spider no longer has its callback."""
        fields = unpack(data)
        fields["headers"] = {
            name: [value.encode("latin-1") for value in values]
            for name, values in fields.get("headers", {}).items()
        }
        if proxy := self._proxies.get(str(fields.get("meta", {}).get("proxy"))):
            fields["meta"]["proxy"] = proxy
        own_class = loaded_class(data.get("class", ""))
        if own_class and issubclass(own_class, Request):
            fields["_class"] = own_class
        return request_from_dict(fields, spider=self._spider)

    def _name_of(self, method: Any, role: str) -> str:
        name = getattr(method, "__name__", "")
        if getattr(self._spider, name, None) != method:
            # A decorator may have hidden its name.
            name = next(
                (each for each in dir(self._spider) if getattr(self._spider, each, None) == method), ""
            )
        if not name:
            shown = getattr(method, "__name__", type(method).__name__)
            raise Unstorable(f"{role} {shown} is no method of the spider (pass values in cb_kwargs)")
        return name

    def _lasting_meta(self, meta: dict[str, Any]) -> dict[str, Any]:
        lasting = {name: value for name, value in meta.items() if name not in _OF_ONE_SENDING}
        if "sent_at" in meta:
            lasting.pop("download_slot", None)
        if isinstance(proxy := meta.get("proxy"), str):
            with suppress(ValueError):
                parts = urlsplit(proxy if "//" in proxy else f"//{proxy}")
                if parts.password is not None:
                    lasting["proxy"] = proxy.replace(f":{parts.password}@", "@", 1)
                    self._proxies[lasting["proxy"]] = proxy
        return lasting


def is_mere_address(request: Request) -> bool:
    """Whether its address says all of it, as for a link."""
    return (
        type(request) is Request
        and request.method == "GET"
        and not (request.callback or request.errback or request.cb_kwargs or request.body or request.cookies)
        and not (request.priority or request.dont_filter or request.flags)
        and request.meta.keys() <= _OF_ONE_SENDING
        and request.headers.keys() <= {b"Referer"}
    )
