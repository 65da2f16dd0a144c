"""What the executor can do. One file per tool."""

from agents.tools import ask_person, list_sources, read_source, search_sources
from agents.tools.base import Context, Effect, Excerpt, Question, Reach, Result, Tool

TOOLS = {
    tool.name: tool for tool in (search_sources.TOOL, read_source.TOOL, list_sources.TOOL, ask_person.TOOL)
}

__all__ = ["TOOLS", "Context", "Effect", "Excerpt", "Question", "Reach", "Result", "Tool"]
