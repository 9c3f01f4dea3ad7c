"""The same storage in PostgreSQL, with a schema for each of SQLite's files."""
