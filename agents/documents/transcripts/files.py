"""A transcript that was saved as a file."""

import json
from typing import Any

from agents.documents.encodings import decode
from agents.documents.files import require_file_size
from agents.documents.limits import Unreadable
from agents.documents.transcripts.content import mended
from agents.errors import Invalid

# Where requests, responses and exports keep their list. A Responses exchange has the last two.
_LISTS = ("messages", "items", "data", "input", "output")
_EXPECTED = "It must be a JSON list of messages, an object with “messages”, or one message on each line"


def messages_in_file(name: str, data: bytes) -> list[dict[str, Any]]:
    require_file_size(name, len(data))
    try:
        return _messages(_values(decode(data)))
    except Unreadable as cause:
        raise Invalid("messages", f"“{name}” {cause}.", code="unreadable_file") from None


def _values(text: str | None) -> list[Any]:
    """One value for JSON, and several for JSON Lines."""
    if text is None:
        raise Unreadable("is not text, or is damaged")
    text, values, at = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip(), [], 0
    decoder = json.JSONDecoder()
    try:
        while at < len(text):
            value, at = decoder.raw_decode(text, _after_space(text, at))
            values.append(mended(value))
    except json.JSONDecodeError as error:
        raise Unreadable(f"is not JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise Unreadable("is nested too deeply, or has a number too long to read") from None
    return values


def _after_space(text: str, at: int) -> int:
    while text[at].isspace():
        at += 1
    return at


def _messages(values: list[Any]) -> list[dict[str, Any]]:
    entries = _listed_in(values[0]) if len(values) == 1 else values
    if not all(isinstance(entry, dict) for entry in entries):
        raise Unreadable(f"is not a transcript. {_EXPECTED}")
    # A session log, such as Claude Code's, wraps each message in a record and has other records between.
    logged = [entry["message"] for entry in entries if _wraps_a_message(entry)]
    if not entries:
        raise Unreadable("has no messages")
    if not logged and not any("role" in entry or "type" in entry for entry in entries):
        raise Unreadable(f"is not a transcript. {_EXPECTED}")
    return logged or entries


def _wraps_a_message(entry: dict[str, Any]) -> bool:
    return "role" not in entry and isinstance(entry.get("message"), dict) and "role" in entry["message"]


def _listed_in(value: Any) -> list[Any]:
    if not isinstance(value, dict) or "role" in value:
        return value if isinstance(value, list) else [value]
    lists = [value[name] for name in _LISTS if isinstance(value.get(name), list)]
    return [entry for found in lists for entry in found] if lists else [value]
