"""What a search means, apart from any database: an article's tokens, a query's, and how a hit is shown."""
