"""Stores the collection and the queue. All SQL is here, and it works alike on SQLite and PostgreSQL."""
