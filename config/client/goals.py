"""A goal from a file of YAML or JSON. Each fault is named by its file, line and field."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from agents.contract import GoalIn
from agents.documents.encodings import decode
from config.client import files
from config.client.errors import Failure
from config.client.plain_yaml import Document, Fault, Place

MAX_BYTES = 1_000_000

# The fields of a check that can hold something other than text.
_TYPED = frozenset({"equals", "arguments", "min", "max"})
_CAUSES = {
    "extra_forbidden": "There is no such field.",
    "missing": "This field is needed.",
    "model_type": "Expected fields, each as “name: value”.",
    "model_attributes_type": "Expected fields, such as “type: outcome”.",
    "union_tag_not_found": "A check needs a “type”.",
    "string_pattern_mismatch": "A key may hold letters, digits and _ . : -, and a text cannot be blank.",
}

Lines = dict[Place, int]


def read_goal(name: str) -> GoalIn:
    try:
        value, lines = _parse(name, _text(name))
        return GoalIn.model_validate(value)
    except ValidationError as error:
        faults = [_located(found, lines) for found in error.errors()]
    except Fault as fault:
        faults = [fault]
    except RecursionError:
        faults = [Fault(None, (), "It is nested too deeply, or refers to itself.")]
    raise Failure("\n".join(_sentence(files.label(name), fault) for fault in faults[:20]))


def as_written(goal: GoalIn) -> dict[str, Any]:
    """Without defaults, which an older server may not know."""
    return goal.model_dump(mode="json", exclude_unset=True)


def _text(name: str) -> str:
    data = files.read_bytes(name)
    if len(data) > MAX_BYTES:
        raise Fault(None, (), f"A goal file can have at most {MAX_BYTES:,} bytes.")
    if (text := decode(data)) is None:
        raise Fault(None, (), "It is not text.")
    if not text.strip():
        raise Fault(None, (), "It is empty.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _parse(name: str, text: str) -> tuple[Any, Lines]:
    try:
        return _parse_json(text)
    except json.JSONDecodeError as error:
        if name.lower().endswith(".json"):
            raise Fault(error.lineno, (), f"This is not JSON: {error.msg}.") from None
    except ValueError:
        raise Fault(None, (), "It holds a number that is too long.") from None
    document = Document(text, _TYPED)
    return document.value, document.lines


def _parse_json(text: str) -> tuple[Any, Lines]:
    repeated: list[str] = []

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            names = [name for name, _ in pairs]
            repeated.append(next(name for name in fields if names.count(name) > 1))
        return fields

    value = json.loads(text, object_pairs_hook=unique)
    # JSON's parser keeps no lines. YAML's reads nearly all JSON, and does.
    as_yaml = text.replace("\t", " ")
    if repeated:
        Document(as_yaml)
        raise Fault(None, (repeated[0],), "This field is given twice.")
    with suppress(Fault):
        return value, Document(as_yaml).lines
    return value, {}


def _located(error: Mapping[str, Any], lines: Lines) -> Fault:
    place: Place = tuple(error["loc"])
    if place[2:3] == ("check",):
        place = (*place[:3], *place[4:])  # pydantic puts the check's type in the path.
    line = next((lines[place[:end]] for end in range(len(place), -1, -1) if place[:end] in lines), None)
    cause = _CAUSES.get(error["type"]) or error["msg"].removeprefix("Value error, ").rstrip(".") + "."
    return Fault(line, place, cause)


def _sentence(name: str, fault: Fault) -> str:
    field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in fault.place)
    where = f"{name}, line {fault.line}" if fault.line else name
    return ": ".join(filter(None, [where, field.removeprefix("."), fault.cause]))
