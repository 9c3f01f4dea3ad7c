"""The manual in docs/, for people at /help and for assistants through MCP."""
