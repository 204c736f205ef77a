"""`scrapy doctor`: runs the real spider on a sample of the site, with a scratch collection and the usual checks."""
