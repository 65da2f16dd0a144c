"""The checks that can decide a criterion."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, TypeAdapter, model_validator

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


class ToolCallCheck(Input):
    """Between `min` and `max` successful calls of this tool had arguments that include these."""

    type: Literal["tool_call"]
    tool: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
    arguments: dict[str, JsonValue] = {}
    min: int = Field(1, ge=0, le=100_000, description="0 if it is left out and `max` is 0.")
    max: int | None = Field(None, ge=0, le=100_000)

    @model_validator(mode="before")
    @classmethod
    def _never_needs_no_min(cls, given: Any) -> Any:
        return {"min": 0} | given if isinstance(given, dict) and given.get("max") == 0 else given

    @model_validator(mode="after")
    def _can_be_met_and_can_fail(self) -> Self:
        if self.max is not None and self.max < self.min:
            raise ValueError(f"No number of calls is at least {self.min} and at most {self.max}.")
        if self.min == 0 and self.max is None:
            raise ValueError("With a min of 0 and no max, this check could never fail.")
        return self


class HumanCheck(Input):
    """A reviewer ticked it."""

    type: Literal["human"]


Check = Annotated[
    OutcomeCheck | CommandCheck | TestCheck | ContainsCheck | JsonCheck | ToolCallCheck | HumanCheck,
    Field(discriminator="type"),
]
_CHECK: TypeAdapter[Check] = TypeAdapter(Check)


def parse_check(stored: dict[str, Any] | None) -> Check | None:
    return _CHECK.validate_python(stored) if stored else None
