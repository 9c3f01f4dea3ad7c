"""Clients for the databases and web services that users save as connections."""
