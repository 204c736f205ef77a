"""The scheduler, its leases, and a spider's own requests and items."""
