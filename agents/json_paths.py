"""Find a value inside a JSON document."""

import re
from typing import Any

ABSENT = object()
_PATH_PART = re.compile(r"""\[(?:"([^"]*)"|'([^']*)'|(\d+))\]|([^.\[\]]+)""")


def value_at(value: Any, path: str) -> Any:
    """Follow `a.b.0`, `$.a.b[0]` or the JSON Pointer `/a/b/0`."""
    if path.startswith("/"):
        parts = [part.replace("~1", "/").replace("~0", "~") for part in path[1:].split("/")]
    else:
        parts = ["".join(groups) for groups in _PATH_PART.findall(re.sub(r"^\$(?=$|[.\[])", "", path))]
    for part in parts:
        if isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        elif isinstance(value, dict) and part in value:
            value = value[part]
        else:
            return ABSENT
    return value
