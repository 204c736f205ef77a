"""`scrapy demo`: a generated journal, crawled on loopback."""
