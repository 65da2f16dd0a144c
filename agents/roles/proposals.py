"""What a role may propose. None of these marks anything complete."""

from dataclasses import dataclass
from typing import Any, Protocol

from agents.roles.snapshot import Snapshot


@dataclass(frozen=True)
class ProposedStep:
    title: str
    criteria: tuple[str, ...]
    depends_on: tuple[int, ...] = ()  # Earlier steps of the same proposal, counted from 1.
    assumptions: tuple[str, ...] = ()


@dataclass(frozen=True)
class ProposedPlan:
    steps: tuple[ProposedStep, ...]


@dataclass(frozen=True)
class ProposedAction:
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class StepDone:
    summary: str


@dataclass(frozen=True)
class Draft:
    text: str
    writer: str


class Agent(Protocol):
    def plan(self, snapshot: Snapshot) -> ProposedPlan: ...

    def act(self, snapshot: Snapshot) -> ProposedAction | StepDone: ...

    def write(self, snapshot: Snapshot) -> Draft: ...
