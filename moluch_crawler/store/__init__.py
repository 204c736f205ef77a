"""Tables, migrations and queries: the only SQL, and the same for SQLite and PostgreSQL."""
