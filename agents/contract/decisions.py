"""What people decide about a run."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from agents.contract.base import Input, Reason
from agents.contract.work import GoalIn


class VerdictIn(Input):
    digest: str
    decision: Literal["PASS", "REVISE", "REOPEN"]
    reason: Reason = Field("", description="Needed unless this agrees with the machine's PASS.")
    criteria: list[str] = Field([], description="Criteria to reopen.")
    confirm: list[str] = []
    waive: list[str] = []
    reject_evidence: list[str] = []


class AcceptanceIn(Input):
    digest: str
    decision: Literal["accept", "hold", "reject", "send_back"]
    reason: Reason = Field("", description="Needed for all but `accept`.")


class GoalEditIn(Input):
    digest: str
    goal: GoalIn


class AnswerIn(Input):
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]
    question: str | None = Field(None, description="If given, it must be the question that is waiting.")
