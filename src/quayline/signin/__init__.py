"""Signing in: the pages for people, and the OAuth routes for their MCP clients."""
