"""The three strategies of `scrapy crawl journal`, the order in which they are tried, and the checks on the result."""
