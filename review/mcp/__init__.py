"""The MCP server at /mcp, through which an outside agent works on a run. It can decide nothing."""
