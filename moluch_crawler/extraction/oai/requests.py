"""This module builds the URL of each OAI-PMH request."""

from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, quote, unquote_plus, urlencode, urlsplit

MARGIN = timedelta(days=2)
"""An update starts this much earlier, as repositories stamp records in local time or show them a day late."""

SET_FRAGMENT = "#set="
_FORMAT = {"metadataPrefix": "oai_dc"}
_ARGUMENTS = frozenset({"verb", "metadataprefix", "resumptiontoken", "identifier", "set", "from", "until"})


def identify(endpoint: str) -> str:
    return _url(endpoint, {"verb": "Identify"})


def first_for(url: str) -> str:
    """Return the first URL to request for one that a user gave. A URL with a verb becomes `Identify`."""
    return identify(url) if "verb" in parse_qs(urlsplit(url).query) else url


def list_sets(endpoint: str) -> str:
    return _url(endpoint, {"verb": "ListSets"})


def list_formats(endpoint: str) -> str:
    return _url(endpoint, {"verb": "ListMetadataFormats"})


def in_format(url: str, prefix: str) -> str:
    """Return a request for Dublin Core that this module has built, as a request for another metadata format."""
    return url.replace(urlencode(_FORMAT), urlencode({"metadataPrefix": prefix}))


def list_records(
    endpoint: str, set_spec: str | None = None, since: str | None = None, until: str | None = None
) -> str:
    """Return the URL of `ListRecords`. `since` and `until` come from `format_datestamp`."""
    return _list("ListRecords", endpoint, set_spec, since, until)


def list_identifiers(
    endpoint: str, set_spec: str | None = None, since: str | None = None, until: str | None = None
) -> str:
    return _list("ListIdentifiers", endpoint, set_spec, since, until)


def resume(endpoint: str, verb: str, token: str, set_spec: str | None = None) -> str:
    """Return the URL of a list's next page. The token is opaque, so a `%` in it is encoded too.

    The protocol allows no set beside a token, so it goes in the fragment, which is archived but not sent.
    """
    url = _url(endpoint, {"verb": verb, "resumptionToken": token})
    return url + SET_FRAGMENT + quote(set_spec, safe="") if set_spec else url


def set_of(url: str) -> str | None:
    """Return the set whose list a URL requests, or None."""
    parts = urlsplit(url)
    return next(iter(parse_qs(f"{parts.query}&{parts.fragment}").get("set", ())), None)


def get_record(endpoint: str, identifier: str) -> str:
    return _url(endpoint, {"verb": "GetRecord", **_FORMAT, "identifier": identifier})


def lists_records(url: str) -> bool:
    return "verb=ListRecords" in url


def endpoint_of(url: str) -> str:
    """Return the URL without the protocol's arguments, leaving the rest of its query unchanged."""
    parts = urlsplit(url)
    own = [pair for pair in parts.query.split("&") if pair and _name(pair) not in _ARGUMENTS]
    return parts._replace(query="&".join(own), fragment="").geturl()


def with_margin(response_date: str | None, granularity: str | None) -> str | None:
    """Return the `from` argument for an update after a harvest that began at `response_date`, if that is a date."""
    try:
        moment = datetime.fromisoformat(response_date or "")
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC) - MARGIN
    except (ValueError, OverflowError):
        return None
    return format_datestamp(moment, with_seconds=has_seconds(granularity))


def has_seconds(granularity: str | None) -> bool:
    """Return whether the repository accepts times. Every repository must accept plain dates."""
    return "hh:mm:ss" in (granularity or "").lower()


def format_datestamp(moment: datetime, *, with_seconds: bool) -> str:
    """Format a time as the protocol's `from` and `until` arguments need it."""
    return f"{moment.date()}T{moment:%H:%M:%S}Z" if with_seconds else str(moment.date())


def _name(pair: str) -> str:
    return unquote_plus(pair.partition("=")[0]).lower()


def _list(verb: str, endpoint: str, set_spec: str | None, since: str | None, until: str | None) -> str:
    return _url(endpoint, {"verb": verb, **_FORMAT, "set": set_spec, "from": since, "until": until})


def _url(endpoint: str, arguments: dict[str, str | None]) -> str:
    base = endpoint_of(endpoint)
    query = urlencode({name: value for name, value in arguments.items() if value}, quote_via=quote)
    return f"{base}{'&' if '?' in base else '?'}{query}"
