"""Validate, drop duplicates, save, write JSON lines."""
