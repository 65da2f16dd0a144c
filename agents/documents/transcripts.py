"""What an OpenAI chat transcript shows, kept apart from what the agent said."""

import json
from dataclasses import dataclass, field
from typing import Any

from agents.documents.files import read_file
from agents.errors import Invalid

_OTHER_ROLES = ("system", "developer")


@dataclass(frozen=True)
class Observation:
    key: str
    title: str
    text: str
    outcome: str = ""
    tool: str = ""


@dataclass
class Transcript:
    observations: list[Observation] = field(default_factory=list)
    last_words: str = ""


def read_transcript(messages: list[dict[str, Any]]) -> Transcript:
    transcript = Transcript()
    tools: dict[str, str] = {}  # Call ids repeat in real transcripts, so the latest call wins.
    for index, message in enumerate(messages):
        role, text, key = message.get("role"), _text(message, index), f"m{index + 1}"
        if role == "assistant":
            tools |= _calls(message, index)
            transcript.last_words = text if text.strip() else transcript.last_words
        elif role == "user":
            transcript.observations.append(Observation(key, "What the user said", text))
        elif role == "tool":
            tool = tools.get(str(message.get("tool_call_id")), "tool")[:100]
            outcome = "failed" if text.lstrip().startswith("Error") else "succeeded"
            transcript.observations.append(Observation(key, f"Result of {tool}", text, outcome, tool))
        elif role not in _OTHER_ROLES:
            raise _not_chat(index, "its role must be system, developer, user, assistant or tool")
    return transcript


def messages_in_file(name: str, data: bytes) -> list[dict[str, Any]]:
    """From a JSON array, an object with `messages`, or JSON Lines."""
    text = read_file(name, data)
    try:
        found = json.loads(text)
    except ValueError:
        try:
            found = [json.loads(line) for line in text.split("\n") if line.strip()]
        except ValueError:
            found = None
    if isinstance(found, dict):
        found = found.get("messages", [found])
    if not isinstance(found, list) or not all(isinstance(message, dict) for message in found):
        raise Invalid("messages", f"“{name}” is not a list of messages in JSON or JSON Lines.")
    return found


def _text(message: dict[str, Any], index: int) -> str:
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    try:
        return "\n".join(part["text"] for part in content)
    except (KeyError, TypeError):
        raise _not_chat(index, "its content must be text, or a list of text parts") from None


def _calls(message: dict[str, Any], index: int) -> dict[str, str]:
    try:
        return {
            str(call.get("id")): str(call["function"]["name"]) for call in message.get("tool_calls") or []
        }
    except (AttributeError, KeyError, TypeError):
        raise _not_chat(index, "each of its tool_calls needs a function with a name") from None


def _not_chat(index: int, cause: str) -> Invalid:
    return Invalid(f"messages.{index}", f"Message {index + 1} is not an OpenAI chat message: {cause}.")
