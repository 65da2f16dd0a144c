"""The checks that can decide a criterion."""

from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, StringConstraints, TypeAdapter

from agents.contract.base import Input

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class OutcomeCheck(Input):
    """All the evidence bound to the criterion succeeded."""

    type: Literal["outcome"]


class CommandCheck(Input):
    """Holdgate itself ran this command in the run's workspace, and it exited 0."""

    type: Literal["command"]
    command: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class TestCheck(Input):
    """A JUnit XML report shows that the named test passed."""

    type: Literal["test"]
    name: Name


class ContainsCheck(Input):
    """The evidence contains this exact text."""

    type: Literal["contains"]
    text: str = Field(min_length=1, max_length=2000, pattern=r"\S")


class JsonCheck(Input):
    """The evidence is JSON with this value at this path."""

    type: Literal["json"]
    path: Name
    equals: JsonValue


class HumanCheck(Input):
    """A reviewer ticked it."""

    type: Literal["human"]


Check = Annotated[
    OutcomeCheck | CommandCheck | TestCheck | ContainsCheck | JsonCheck | HumanCheck,
    Field(discriminator="type"),
]
_CHECK: TypeAdapter[Check] = TypeAdapter(Check)


def parse_check(stored: dict[str, Any] | None) -> Check | None:
    return _CHECK.validate_python(stored) if stored else None
