"""Defines the tokens of an article, the meaning of a query and the display of results, for any database."""
