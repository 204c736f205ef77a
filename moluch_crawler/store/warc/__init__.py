"""Keeps every response in standard WARC files, and reads them back."""
