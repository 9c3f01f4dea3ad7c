"""Calls users' web services."""
