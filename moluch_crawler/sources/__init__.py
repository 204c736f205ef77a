"""All that is particular to a kind of site. `contract.py` says what that is, and `registry.py` whose a page is."""
