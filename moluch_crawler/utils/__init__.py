"""URLs, text, files, values and the console. These modules know nothing about crawling."""
