"""`scrapy serve`: a supervisor in the user's terminal, and Scrapyd in a process of its own."""
