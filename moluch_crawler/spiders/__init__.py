"""Which links to follow, and no more."""
