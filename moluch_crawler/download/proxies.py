"""Which proxies can be used, and what of their answers may go further."""

from urllib.request import getproxies

from scrapy import Request
from scrapy.http import Response

from moluch_crawler.download.errors import UnusableProxy, refusal


def proxy_of(request: Request) -> str | None:
    """Its host and port. Raises UnusableProxy for a kind that the handler does not speak."""
    if not (address := request.meta.get("proxy")):
        return None
    scheme, _, place = str(address).rpartition("://")
    proxy = place.rpartition("@")[2].rstrip("/")
    if scheme.lower().startswith("socks"):
        raise UnusableProxy(f"the proxy {proxy} is a SOCKS proxy, and only HTTP proxies can be used")
    if scheme == "https" and request.url.startswith("https:"):
        of_environment = getproxies().get("https")
        if of_environment is None or "://" in of_environment:
            raise UnusableProxy(f"the proxy {proxy} is given as https://, and only http:// can be used")
        # Scrapy takes https_proxy=HOST:PORT for a proxy that itself speaks TLS, and no other program does.
        request.meta["proxy"] = f"http://{place}"
        if "_auth_proxy" in request.meta:
            # Or a retry would lose the password.
            request.meta["_auth_proxy"] = request.meta["proxy"]
    return proxy


def checked_answer(request: Request, response: Response, proxy: str) -> Response:
    """A proxy's error page may quote the request, with the password in it."""
    if response.status == 407:
        raise refusal(proxy, 407)
    secret = (request.headers.get("Proxy-Authorization") or b"").partition(b" ")[2].rstrip(b"=")
    if response.status >= 400 and secret and secret in response.body:
        return response.replace(body=response.body.replace(secret, b"*" * len(secret)))
    return response
