"""Extracts the articles again from the WARC files, by the current rules and with no request."""
