"""Configuration, messages and the audit log, in SQLite."""
