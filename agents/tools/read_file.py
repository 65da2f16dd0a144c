"""Read a stretch of one file of the workspace."""

from pydantic import BaseModel, Field

from agents.tools.base import Effect, Excerpt, Result
from agents.tools.workspace_access import Workspace, workspace_tool
from agents.tools.workspace_arguments import WorkspacePath
from agents.wording import counted
from agents.workspace.names import shown
from agents.workspace.text import lines_of

MOST_CHARACTERS = 6000


class Arguments(BaseModel):
    path: WorkspacePath
    line: int = Field(1, ge=1, description="The first line to read.")


def run(arguments: Arguments, workspace: Workspace) -> Result:
    path, first, name = arguments.path, arguments.line, shown(arguments.path)
    lines = lines_of(workspace.text(path).plain)
    if not lines:
        return Result("succeeded", f"{name} is empty.")
    if first > len(lines):
        return Result("failed", f"{name} has only {counted(len(lines), 'line')}.")
    stretch = _stretch(lines[first - 1 :])
    last, whole = first + len(stretch) - 1, "".join(stretch)
    title = f"{name}, {f'line {first}' if first == last else f'lines {first}-{last}'} of {len(lines)}"
    title += f", cut at {MOST_CHARACTERS:,} characters" if len(whole) > MOST_CHARACTERS else ""
    title += ", as changed in this run" if workspace.is_changed(path) else ""
    text = workspace.context.without_rejected(path, whole[:MOST_CHARACTERS])
    withheld = "" if text == whole[:MOST_CHARACTERS] else " What a reviewer rejected is left out."
    more = f" It goes on at line {last + 1}." if last < len(lines) else ""
    return Result("succeeded", f"Read {title}.{withheld}{more}", (Excerpt(path, title, text),))


def _stretch(lines: list[str]) -> list[str]:
    size = 0
    for count, line in enumerate(lines):
        if (size := size + len(line)) > MOST_CHARACTERS:
            return lines[: count or 1]
    return lines


TOOL = workspace_tool("read_file", "Read a file of the workspace.", Effect.READ, Arguments, run)
