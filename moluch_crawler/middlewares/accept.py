"""Asks an OAI-PMH endpoint for XML, whichever spider or command makes the request."""

from scrapy import Request

from moluch_crawler.extraction.platforms import is_oai_request, site_behind

_XML_FIRST = "text/xml,application/xml;q=0.9,*/*;q=0.8"


class OaiAcceptMiddleware:
    """Sets the Accept header of OAI-PMH requests. DSpace answers with a web page if that names HTML before XML."""

    def process_request(self, request: Request) -> None:
        url = request.url
        if is_oai_request(url) or ("oai" in url and site_behind(url)):
            request.headers.setdefault("Accept", _XML_FIRST)
