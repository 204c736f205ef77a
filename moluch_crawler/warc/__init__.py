"""The evidence: every response, in standard WARC files."""
