"""Any journal, whole, by the cheapest door that it has: OAI-PMH, its sitemap, or its links."""
