"""`scrapy demo` crawls a generated journal on this machine, and needs no network."""
