"""Serves the web console, whose source is in `console/`, and knows who is at it."""
