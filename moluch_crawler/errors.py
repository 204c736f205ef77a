"""Errors whose message is written for the user: the cause, then the next step."""

from enum import StrEnum


class MoluchError(Exception):
    """The job cannot be done. Commands print the message and exit 1."""


class WrongUsage(MoluchError, ValueError):
    """An argument, setting or file that the user gave is wrong. Commands print the message and exit 2."""


class ExtraMissing(MoluchError):
    def __init__(self, cause: str, extra: str) -> None:
        super().__init__(
            f'{cause} To install it, run `pip install -e ".[{extra}]"` in the project\'s folder.'
        )


class Cause(StrEnum):
    """Why a page gave nothing, or less than it should. It is stored with the page, and code decides by it."""

    BOT_CHECK = "bot_check"
    FORBIDDEN = "forbidden"
    LOGIN = "login"
    """A journal's own URL leads to a login form."""
    RATE_LIMITED = "rate_limited"
    UNAVAILABLE = "unavailable"
    """The site answers 503, or shows a maintenance page."""
    BAD_LINK = "bad_link"
    """The URL is malformed, or redirects to something that is not a URL."""
    ROBOTS = "robots"
    CERTIFICATE = "certificate"
    PROXY = "proxy"
    SOCKS_PROXY = "socks_proxy"
    PRIVATE = "private"
    """A public page leads to it, and its address is private."""
    TRAP = "trap"
    USER_CODE = "user_code"
    """The user's spider or pipeline is at fault."""
    REJECTED = "rejected"
    """Its record breaks the schema."""
    NO_CONTENT = "no_content"
    """It is not the article or the listing that its URL suggests."""
    LOST_ARTICLE = "lost_article"
    """It gave an article before, and gives none now."""
    WITHDRAWN = "withdrawn"
    EMPTY_LISTING = "empty_listing"
    SHOWS_A_PART = "shows_a_part"
    """Only a script shows the rest of its entries."""
    SHOWS_NOTHING = "shows_nothing"
    """Only a script shows any of its entries."""
    SEVERAL_ARTICLES = "several_articles"
    """It prints several articles, so it is not one article's page."""
    PARTIAL_SITEMAP = "partial_sitemap"
    """It is a sitemap, and some of its entries could not be read or followed."""


class PageError(Exception):
    """A page gives nothing. A callback or a middleware raises one of the subclasses to say why."""

    def __init__(self, reason: str, cause: Cause | None = None) -> None:
        super().__init__(reason)
        self.cause = cause


class PageFailed(PageError):
    """The page is not what its URL suggests. This fails the run, and the next run tries the page again."""


class PageMoved(PageFailed):
    """The page came with status 200, but its body holds a redirect."""

    def __init__(self, reason: str, location: str) -> None:
        super().__init__(reason)
        self.location = location


class PageMissing(PageError):
    """The site says that there is no such page."""


class PageSkipped(PageError):
    """The page is not one to read, and the site is not at fault."""


class Disallowed(PageSkipped):
    """robots.txt disallows the page."""
