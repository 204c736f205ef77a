"""How a request reaches a server: Scrapy's default handler, fitted to real servers, offices and proxies."""

from moluch_crawler.download.handler import HttpHandler

__all__ = ["HttpHandler"]
