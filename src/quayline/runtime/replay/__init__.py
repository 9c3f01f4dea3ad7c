"""Replay: stored messages run through the deployed and the saved revision, and are compared."""
