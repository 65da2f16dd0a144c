"""What a role may know about a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class CriterionView:
    key: str
    text: str
    state: str
    evidence: tuple[str, ...]
    # True if neither code nor a person has the say, so that an evaluator must judge it.
    needs_judging: bool


@dataclass(frozen=True)
class EvidenceView:
    key: str
    title: str
    text: str
    outcome: str
    step: int | None


@dataclass(frozen=True)
class StepView:
    id: int
    title: str
    criteria: tuple[str, ...]
    done: bool


@dataclass(frozen=True)
class ActionView:
    tool: str
    arguments: Mapping[str, Any]
    outcome: str
    summary: str
    evidence: tuple[str, ...]


@dataclass(frozen=True)
class FindingView:
    reason: str
    criterion: str | None
    claim: str | None


@dataclass(frozen=True)
class Feedback:
    decision: str
    by: str
    reason: str
    findings: tuple[FindingView, ...]


@dataclass(frozen=True)
class NoteView:
    reason: str
    quotes: tuple[tuple[str, str], ...]  # The evidence's key, and its words.


@dataclass(frozen=True)
class Snapshot:
    title: str
    description: str
    criteria: tuple[CriterionView, ...]
    sources: tuple[str, ...]
    tools: tuple[str, ...]
    evidence: Mapping[str, EvidenceView]  # Only the evidence that counts.
    steps: tuple[StepView, ...]
    actions: tuple[ActionView, ...]  # Only the current step's.
    conclusion: str
    feedback: tuple[Feedback, ...]  # Oldest first.
    notes: tuple[NoteView, ...] = ()  # The checker's, on a conclusion that is being revised.

    @property
    def step(self) -> StepView:
        return next(step for step in self.steps if not step.done)

    @property
    def to_gather(self) -> tuple[CriterionView, ...]:
        """The criteria that a new plan may serve: those that lack evidence, or else all, if none does."""
        lacking = tuple(c for c in self.criteria if c.state in ("missing", "unmet", "stale"))
        if not self.steps:
            return tuple(c for c in self.criteria if c in lacking or not c.evidence)
        return lacking or self.criteria
