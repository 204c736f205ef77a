"""Puts one run together, and gives each of Scrapy's components the parts that it names."""
