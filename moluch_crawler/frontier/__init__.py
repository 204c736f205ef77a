"""The scheduler, the end of a lease, and the orders."""
