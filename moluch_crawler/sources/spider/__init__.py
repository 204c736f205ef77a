"""A user's ordinary Scrapy spider, which reads its pages itself."""
