"""The MCP server: a thin adapter over the operations, on the official SDK."""
