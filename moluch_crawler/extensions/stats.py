"""Collects Scrapy's stats at less cost, since several of them change for every page."""

from scrapy.statscollectors import MemoryStatsCollector


class PlainStatsCollector(MemoryStatsCollector):
    """Works as Scrapy's collector does, but does not warn of the deprecated `spider` argument.

    For that warning, Scrapy's class intercepts every attribute, which makes a call many times slower.
    """

    __getattribute__ = object.__getattribute__
