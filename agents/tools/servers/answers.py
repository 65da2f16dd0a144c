"""Read what a tool answered: its text, and the state of the job that it may describe."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

from agents.tools.servers.types import Answer, Server, storable

MAX_TEXT_CHARACTERS = 200_000

UNFINISHED = frozenset(
    {"accepted", "inprogress", "pending", "processing", "queued", "running", "scheduled", "started"}
    | {"submitted", "waiting", "working"}
)
DONE = frozenset(
    {"complete", "completed", "done", "finished", "ok", "ready", "succeeded", "success", "successful"}
)
ERRED = frozenset({"error", "errored", "failed", "failure"})
# From a tool that cancels or rejects things, the others report success. From a job they do not.
FAILED = ERRED | {"aborted", "canceled", "cancelled", "expired", "rejected", "timedout", "timeout"}

_STATUS_FIELDS = ("status", "state")


def text_of(answer: Answer, server: Server) -> str:
    parts = [answer.text] if answer.text.strip() else []
    if answer.structured is not None and not _repeats_the_text(answer):
        parts.append(json.dumps(answer.structured, indent=2, ensure_ascii=False))
    text = storable("\n\n".join(parts))
    if len(text) <= MAX_TEXT_CHARACTERS:
        return text
    # The harness scrubs secrets, but would not find one that the cut has halved.
    return (
        f"{server.scrubbed(text)[:MAX_TEXT_CHARACTERS]}\n(Cut here: the answer had {len(text):,} characters.)"
    )


def status_of(answer: Answer) -> str:
    """In lower case and letters alone, so that "In Progress" and "in_progress" are one."""
    fields = _fields(answer)
    status = next((fields[name] for name in _STATUS_FIELDS if isinstance(fields.get(name), str)), "")
    return re.sub("[^a-z]", "", status.lower())


def fields_for(schema: Mapping[str, Any], answer: Answer) -> dict[str, Any]:
    """The plain values that the schema names. Not the status, which a tool may take as a filter."""
    wanted = schema.get("properties", {}).keys() - set(_STATUS_FIELDS)
    return {name: value for name, value in _fields(answer).items() if name in wanted and _is_plain(value)}


def _fields(answer: Answer) -> Mapping[str, Any]:
    """Servers from before structured content send the same object as text."""
    value = _unwrapped(answer.structured) if answer.structured is not None else answer.text
    value = _parsed(value) if isinstance(value, str) else value
    return value if isinstance(value, dict) else {}


def _repeats_the_text(answer: Answer) -> bool:
    value = _unwrapped(answer.structured)
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        value = "\n\n".join(value)
    as_text = (answer.text, _parsed(answer.text))
    return bool(answer.text.strip()) and (value in as_text or answer.structured in as_text)


def _unwrapped(structured: Any) -> Any:
    """The Python SDK wraps whatever is not an object as {"result": …}."""
    return (
        structured["result"]
        if isinstance(structured, dict) and list(structured) == ["result"]
        else structured
    )


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _is_plain(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= 2000 and storable(value) == value
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
