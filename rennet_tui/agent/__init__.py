"""The interface for a coding agent: an MCP server, and the hooks of Rennet's plugin."""
