"""OAI-PMH, with no network: the addresses to ask, what an answer holds, and Dublin Core as a record."""
