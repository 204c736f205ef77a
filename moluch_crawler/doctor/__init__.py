"""`scrapy doctor`: a small sample of a site, which tells how a whole harvest would go."""
