"""Looks at one page, or at a collection, and prints what it finds."""
