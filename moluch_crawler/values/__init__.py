"""How values are written down: times, ranges, and JSON."""
