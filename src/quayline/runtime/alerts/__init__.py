"""Watches for trouble, and tells people of it. Nothing here derives from content."""
