"""What Seal knows of each MCP client: its config, its override and its hooks."""
