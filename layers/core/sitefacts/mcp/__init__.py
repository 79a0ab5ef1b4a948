"""The MCP server, through which an agent reads a dataset."""
