"""Replace one passage of a file, and leave every other byte as it is."""

import re
from difflib import get_close_matches
from itertools import islice

from pydantic import BaseModel, Field

from agents.tools.base import Effect, Result
from agents.tools.workspace_access import Failure, Workspace, workspace_tool
from agents.tools.workspace_arguments import PlainText, WorkspacePath
from agents.wording import listed
from agents.workspace.names import shown
from agents.workspace.text import Text

MOST_COUNTED = 1000
HINT_CHARACTERS = 1500
_LINE_END = re.compile(r"\r?\n")


class Arguments(BaseModel):
    path: WorkspacePath
    old: PlainText = Field(min_length=1, description="Exact text that occurs once in the file.")
    new: PlainText


def run(arguments: Arguments, workspace: Workspace) -> Result:
    workspace.require_writable(arguments.path)
    text = workspace.text(arguments.path)
    start, end = _only_place(shown(arguments.path), text, arguments.old)
    # A file may mix line ends, so the edit takes those of the place where it goes.
    newline = found[0] if (found := _LINE_END.search(text.content, start)) else text.newline
    new = newline.join(_LINE_END.split(arguments.new))
    return workspace.write(arguments.path, text, text.content[:start] + new + text.content[end:])


def _only_place(name: str, text: Text, old: str) -> tuple[int, int]:
    pattern = r"(?:\r\n|(?<!\r)\n)".join(map(re.escape, _LINE_END.split(old)))
    # The lookahead also counts places that overlap.
    places = [found.span(1) for found in islice(re.finditer(f"(?=({pattern}))", text.content), MOST_COUNTED)]
    if not places:
        raise Failure(
            f"`old` does not occur in {name}. Copy it exactly, with its spaces.", _nearest(text, old)
        )
    if len(places) > 1:
        times = f"{len(places):,}{' or more' if len(places) == MOST_COUNTED else ''} times"
        lines = dict.fromkeys(str(text.content.count("\n", 0, start) + 1) for start, _ in places[:5])
        where = f"{'first ' if len(places) > 5 else ''}at line{'s' if len(lines) > 1 else ''} {listed(lines)}"
        raise Failure(f"`old` occurs {times} in {name}, {where}. Add the lines around it.")
    return places[0]


def _nearest(text: Text, old: str) -> str:
    lines, wanted = text.plain.split("\n"), [line.strip()[:200] for line in old.split("\n")]
    bare, longest = [line.strip()[:200] for line in lines], max(wanted, key=len)
    if not longest or not (close := get_close_matches(longest, set(bare[:20_000]), 1, 0.5)):
        return ""
    start = max(bare.index(close[0]) - wanted.index(longest) - 1, 0)
    passage = "\n".join(lines[start : start + len(wanted) + 2])
    return f"The nearest text, from line {start + 1}:\n{passage[:HINT_CHARACTERS]}"


TOOL = workspace_tool("edit_file", "Replace `old` with `new` in a file.", Effect.WRITE, Arguments, run)
