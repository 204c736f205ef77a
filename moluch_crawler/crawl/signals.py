"""Signals of our own, sent through the crawler's signal manager."""

page_ended = object()
"""A page's lease has ended. Arguments: `page`, `ending`."""
page_rendered = object()
"""A browser has shown a page. Arguments: `request`, `response`."""
