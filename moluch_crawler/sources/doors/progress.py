"""What is remembered of one journal: for its next round, and of the round that is under way."""

from dataclasses import asdict, dataclass, field
from typing import Any, Self

from moluch_crawler.sources.doors.homes import Home
from moluch_crawler.sources.doors.lists import Walk

OAI, SITEMAP, LINKS = DOORS = ("oai", "sitemap", "links")


def doors_for(via: str | None, set_spec: str | None) -> list[str]:
    """Only OAI-PMH knows what a set holds."""
    return [OAI] if set_spec else [via] if via else list(DOORS)


@dataclass
class Round:
    """One harvest of the journal, or one update. It may take several runs."""

    began_at: int = 0
    via: str | None = None
    set_spec: str | None = None
    enriches: bool = False
    is_refresh: bool = False
    doors: list[str] = field(default_factory=list)
    """Those not tried yet."""
    door: str | None = None
    taken: list[str] = field(default_factory=list)
    """Those that gave articles."""
    closed: dict[str, str] = field(default_factory=dict)
    """Why each of the others gave none, or not all."""
    awaited: str | None = None
    """What the one request that is on its way is for. Pages that links lead to are not awaited."""
    page_url: str | None = None
    """Where the journal's address has led, if to a page."""
    is_from_an_article: bool = False
    unread: str | None = None
    """Why the journal's address could not be read."""
    shown: list[str] = field(default_factory=list)
    """The articles that its page links to."""
    candidates: list[str] = field(default_factory=list)
    """Endpoints or sitemaps: the awaited one, and those after it."""
    sets: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    response_date: str | None = None
    granularity: str | None = None
    is_list_whole: bool = False
    is_in_doubt: bool = False
    """Whether a page has linked to an article that the cheaper doors lack."""
    rereads: int = 0
    notes: list[str] = field(default_factory=list)


@dataclass
class Progress:
    round: Round = field(default_factory=Round)
    home: Home | None = None
    walk: Walk | None = None
    steps: int = 0
    readings: int = 0
    endpoint: str | None = None
    listed_set: str | None = None
    listed_at: str | None = None
    """The `responseDate` at which the last whole list of that endpoint and set began."""
    absent: list[str] = field(default_factory=list)
    """Addresses that were tried as endpoints, and are none."""
    accepted: dict[str, int] = field(default_factory=dict)
    """The size up to which each kind of shortfall fails no run."""

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        kinds = {"round": Round, "home": Home, "walk": Walk}
        return cls(
            **stored | {name: kind(**stored[name]) for name, kind in kinds.items() if stored.get(name)}
        )

    def as_json(self) -> dict[str, Any]:
        return asdict(self)
