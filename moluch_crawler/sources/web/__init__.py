"""Any site, where only a page itself tells what it is."""
