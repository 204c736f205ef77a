"""This package turns a page or an OAI-PMH response into a record. It uses no Scrapy, network or database.

`moluch`, `publishers` and `oai` each read one kind of input. `rules` explains how a field gets its value, and
the other modules parse one kind of text each, such as names, dates or citation lines.
"""
