"""What the executor can do. One file per tool."""

from agents.tools import (
    ask_person,
    command,
    edit_file,
    fetch,
    list_files,
    list_sources,
    read_file,
    read_output,
    read_source,
    search_files,
    search_sources,
    shell,
    show_diff,
    write_file,
)
from agents.tools.base import Context, Effect, Excerpt, Question, Reach, Result, Tool

SOURCE_TOOLS = (search_sources.TOOL, read_source.TOOL, list_sources.TOOL)
_FILE_TOOLS = (list_files, search_files, read_file, write_file, edit_file, show_diff)
_OTHERS = (shell, command, fetch, read_output, ask_person)

TOOLS = {tool.name: tool for tool in (*SOURCE_TOOLS, *(file.TOOL for file in (*_FILE_TOOLS, *_OTHERS)))}

__all__ = ["SOURCE_TOOLS", "TOOLS", "Context", "Effect", "Excerpt", "Question", "Reach", "Result", "Tool"]
