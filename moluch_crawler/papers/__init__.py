"""`scrapy download`: a folder with a file for each chosen article."""
