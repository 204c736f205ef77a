"""What comes before a crawl, beside it and after it: mending, progress, health, feeds and the verdict."""
