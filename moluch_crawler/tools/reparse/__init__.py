"""Today's extraction, applied to the WARC files with no request."""
