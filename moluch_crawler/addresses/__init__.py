"""What an address says about a page, before any request."""
