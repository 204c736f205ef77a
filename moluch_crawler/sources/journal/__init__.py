"""A journal whose listings and articles are known by their addresses."""
