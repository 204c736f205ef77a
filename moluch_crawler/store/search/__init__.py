"""Indexes, filters and searches the stored articles, and prints the results."""
