"""One page, looked at as a crawl would read it."""
