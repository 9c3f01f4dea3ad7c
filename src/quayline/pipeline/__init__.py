"""Runs one node on one message. Live channels and test runs share all of it."""
