"""A goal from a file of YAML or JSON. Each fault is named by its file, line and field."""

from typing import Any

from agents.contract import GoalIn
from agents.contract.files import Faults, field_of, read, text_of
from agents.documents.plain_yaml import Fault
from config.client import files
from config.client.errors import Failure


def read_goal(name: str) -> GoalIn:
    try:
        return read(GoalIn, text_of(files.read_bytes(name), "goal"), name)[0]
    except Faults as error:
        raise Failure("\n".join(_sentence(files.label(name), fault) for fault in error.faults)) from None


def as_written(goal: GoalIn) -> dict[str, Any]:
    """Without defaults, which an older server may not know."""
    return goal.model_dump(mode="json", exclude_unset=True)


def _sentence(name: str, fault: Fault) -> str:
    where = f"{name}, line {fault.line}" if fault.line else name
    return ": ".join(filter(None, [where, field_of(fault), fault.cause]))
