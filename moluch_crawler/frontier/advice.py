"""What the user should do about a page that failed, by the reason that is stored with it."""

import re

_IN_USERS_CODE = re.compile(
    r"cannot be (?:queued|kept)|^a pipeline raised|^an item of the type|`listings`"
    r"|^(?:Attribute|Index|Key|Name|Type|Value)Error\b"
)


def next_step(reason: str) -> str:
    if step := connection_step(reason):
        return step
    if _IN_USERS_CODE.search(reason):
        return "Correct the spider or the pipeline, then run the same command again."
    if "robots.txt disallows" in reason:
        return "Ask the site's owners for permission, or start from a page that is allowed."
    if any(sign in reason for sign in ("HTTP 403", "HTTP 429", "bot check", "captcha")):
        return (
            "The site may be blocking crawlers: wait, or ask its owners, then run the same command again "
            "(-s DOWNLOAD_DELAY=2 is slower, and -s MOLUCH_CONTACT=… says who you are)."
        )
    if reason.startswith("rejected"):
        return "`scrapy status --json` has the item. Correct what gave it, then run the same command again."
    if any(sign in reason for sign in ("no article", "no issue")):
        return "Look at the page with `scrapy inspect`; once the site is well, run the same command again."
    return "Check the page in a browser; once the site is well, run the same command again."


def connection_step(reason: str) -> str | None:
    """What to do if the cause lies between this machine and the site."""
    if "TLS certificate" in reason:
        return (
            "Check this computer's clock, and open the page in a browser. If your office or antivirus program "
            "signs pages anew, set SSL_CERT_FILE to its root certificate, a PEM file."
        )
    if "SOCKS" in reason:
        return (
            "Set http_proxy and https_proxy to an HTTP proxy, as in http://HOST:PORT (most SOCKS programs "
            "offer one too), or unset them."
        )
    if "the proxy " in reason:
        return "Check http_proxy and https_proxy: the form is http://NAME:PASSWORD@HOST:PORT."
    return None
