"""What a check gives, and how checks compare and show JSON values."""

import json
from typing import Any, NamedTuple

from agents.models import State
from agents.wording import shortened


class Result(NamedTuple):
    state: State
    reason: str
    # False if the check looked and saw nothing either way.
    found: bool = True


def equal(a: Any, b: Any) -> bool:
    """As JSON sees it: in Python, true equals 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(equal(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(equal, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def shown(value: Any) -> str:
    return shortened(json.dumps(value, ensure_ascii=False), 100).encode(errors="replace").decode()
