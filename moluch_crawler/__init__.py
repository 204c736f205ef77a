"""Harvests the journal «Молодой учёный» and other scholarly sites into a database."""

__version__ = "0.1.0"
