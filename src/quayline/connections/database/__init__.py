"""Runs queries on users' databases."""
