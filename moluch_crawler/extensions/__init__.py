"""The Scrapy extensions open the run, show its progress, write its feeds, and run its checks."""
