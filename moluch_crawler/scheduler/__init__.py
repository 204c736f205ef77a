"""The durable queue. A page is leased, and is acknowledged only after its items and links have been stored."""
