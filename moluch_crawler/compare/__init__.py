"""Runs the crawl orders from the same start pages with the same budget, and judges what each fetched."""
