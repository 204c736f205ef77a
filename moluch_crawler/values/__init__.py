"""Reads and writes simple values: times, ranges of numbers, and JSON."""
