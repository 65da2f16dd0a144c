"""Get the JSON out of what a model wrote."""

import json
import re
from typing import Any

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_OPENS_REASONING = re.compile(r"\s*<think>")


class UnusableReply(ValueError):
    pass


def storable(value: Any) -> Any:
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, list):
        return [storable(item) for item in value]
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    return value


def json_object(content: object) -> dict[str, Any]:
    """The object in a reply, which may be fenced or follow some prose. Never one from its reasoning."""
    if isinstance(content, dict):
        return dict(storable(content))
    if not isinstance(content, str) or not content.strip():
        raise UnusableReply("the reply was empty")
    # A reply that is all JSON may quote a source that mentions the reasoning tag.
    if (whole := _whole_object(content)) is not None:
        return whole
    answer = content.rpartition("</think>")[2]
    if _OPENS_REASONING.match(answer):
        raise UnusableReply("the reply ended inside its reasoning")
    if (found := _whole_object(answer[answer.find("{") : answer.rfind("}") + 1])) is None:
        raise UnusableReply("the reply was not one JSON object")
    return found


def _whole_object(text: str) -> dict[str, Any] | None:
    try:
        value = storable(json.loads(text, strict=False))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
