"""A transcript as it is being read: calls are paired with their results, whatever the format."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from agents.documents.transcripts.content import Malformed, parsed
from agents.hashing import hash_json

LONGEST_TOOL_NAME = 100
UNNAMED_TOOL = "tool"

# Most frameworks report a failed call only in words. The last two are Claude Code's and the Agents SDK's.
_FAILURE = re.compile(r"\s*(Error|ERROR\b|error:|<tool_use_error>|An error occurred while )")
# A report on errors begins with the same word: “Errors: 0”, “Error rate: 2%”.
_TALLY = re.compile(
    r"\s*(error rate *[:=] *\d|(errors( found)?|error count) *[:=] *(0|none) *([,;\r\n]|\.(?!\d)|$))", re.I
)


@dataclass(frozen=True)
class Observation:
    key: str
    title: str
    text: str
    outcome: str = ""
    tool: str = ""
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Call:
    id: str
    tool: str
    arguments: Any
    position: int
    # The same when the transcript is sent again, and different for a second call that looks the same.
    identity: str


class Transcript:
    def __init__(self) -> None:
        self.observations: list[Observation] = []
        self.last_words = ""
        self.position = 0
        self._unanswered: list[Call] = []
        self._alike: Counter[str] = Counter()
        self._keys: Counter[str] = Counter()

    def said(self, text: str) -> None:
        if text.strip():
            self.last_words = text

    def asked(self, text: str) -> None:
        if text.strip():
            key = self._key(f"m{self.position}")
            self.observations.append(Observation(key, "What the user said", text, details={"asked": True}))

    def called(self, call_id: object, tool: object, arguments: Any) -> None:
        if not isinstance(tool, str) or not tool.strip():
            raise Malformed("a tool call has no name")
        if len(tool) > LONGEST_TOOL_NAME:
            raise Malformed(f"a tool's name is longer than {LONGEST_TOOL_NAME} characters")
        self._unanswered.append(self._call(call_id, tool, _as_arguments(arguments)))

    def answered(self, call_id: object, text: str, outcome: str = "", tool: object = None) -> None:
        call = self._take(str(call_id or ""), tool) or self._orphan(call_id, tool)
        outcome = outcome or ("failed" if _reports_failure(text) else "succeeded")
        self._observe(f"m{self.position}", f"Result of {call.tool}", text, outcome, call)

    def close(self) -> None:
        """A call with no result may have happened."""
        for call in self._unanswered:
            self._observe(f"m{call.position}-call", f"No result from {call.tool}", "", "unknown", call)

    def _take(self, call_id: str, tool: object) -> Call | None:
        """Ids repeat or are empty, so: the latest message that has such a call, and the first one in it."""
        same = [call for call in self._unanswered if call.id == call_id]
        same = [call for call in same if call.tool == tool] or same
        found = max(same, key=lambda call: call.position, default=None)
        if found:
            self._unanswered.remove(found)
        return found

    def _orphan(self, call_id: object, tool: object) -> Call:
        """Its call was trimmed from the history, so its arguments are not known."""
        return self._call(
            call_id, tool[:LONGEST_TOOL_NAME] if isinstance(tool, str) and tool else UNNAMED_TOOL, None
        )

    def _call(self, call_id: object, tool: str, arguments: Any) -> Call:
        look = hash_json([str(call_id or ""), tool, arguments])
        self._alike[look] += 1
        return Call(str(call_id or ""), tool, arguments, self.position, f"{look[:16]}-{self._alike[look]}")

    def _observe(self, key: str, title: str, text: str, outcome: str, call: Call) -> None:
        details = {"arguments": call.arguments, "call": call.identity, "call_id": call.id}
        self.observations.append(Observation(self._key(key), title, text, outcome, call.tool, details))

    def _key(self, stem: str) -> str:
        self._keys[stem] += 1
        return stem if self._keys[stem] == 1 else f"{stem}-{self._keys[stem]}"


def _as_arguments(given: Any) -> Any:
    """An object; or, where the model wrote something else, its text."""
    if given is None or (isinstance(given, str) and not given.strip()):
        return {}
    found = parsed(given) if isinstance(given, str) else given
    if isinstance(found, dict):
        return found
    return given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)


def _reports_failure(text: str) -> bool:
    found = parsed(text) if text.lstrip().startswith("{") else None
    if isinstance(found, dict):
        return bool(found.get("error") or found.get("isError"))
    return bool(_FAILURE.match(text) and not _TALLY.match(text))
