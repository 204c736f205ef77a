"""The middlewares and the download handler, which keep a crawl polite and its responses complete."""
