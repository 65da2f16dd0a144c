"""The tools of MCP servers. `mcp` is slow to import, so the modules that use it load with the first call."""

from agents.tools.servers.calls import as_tool, tool_name
from agents.tools.servers.discovery import Catalogue, discover
from agents.tools.servers.types import Listing, Server, ServerFailure

__all__ = ["Catalogue", "Listing", "Server", "ServerFailure", "as_tool", "discover", "tool_name"]
