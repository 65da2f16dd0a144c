"""What is possible for a run in its present state."""

from enum import StrEnum

from agents.errors import Conflict
from agents.harness.history import changes_since
from agents.models import OWNERS_TURN, Run, Status


class Act(StrEnum):
    SUBMIT = "submit"
    VERDICT = "verdict"
    ACCEPTANCE = "acceptance"
    EDIT_GOAL = "edit_goal"
    ANSWER = "answer"
    RESUME = "resume"
    CANCEL = "cancel"


def obstacle(run: Run, act: Act) -> Conflict | None:
    status = run.get_status_display().lower()
    if run.has_ended:
        return Conflict(f"This run has ended ({status}) and cannot change.", code="run_ended")
    match act:
        case Act.SUBMIT if not run.outside:
            return Conflict("Holdgate's own agents do this run's work, so it takes no submissions.")
        case Act.VERDICT if not run.can_answer:
            return Conflict("There is no conclusion to give a verdict on yet.")
        case Act.ACCEPTANCE if run.status not in OWNERS_TURN:
            return Conflict(f"The task is not complete (status: {status}).", code="not_complete")
        case Act.ANSWER if run.status != Status.NEEDS_INPUT:
            return Conflict(f"No question is waiting (status: {status}).")
        case Act.RESUME if run.status not in (Status.BLOCKED, Status.NEEDS_INPUT):
            return Conflict(f"This run has not stopped (status: {status}).")
    return None


def require(run: Run, act: Act, digest: str | None = None) -> None:
    if digest is not None and digest != run.digest:
        changes = changes_since(run, digest)
        detail = " ".join(changes[-5:]) or "The digest that was sent has never been this run's."
        raise Conflict(
            f"The run has changed since you looked. {detail}",
            code="stale_digest",
            changes=changes,
            digest=run.digest,
        )
    if found := obstacle(run, act):
        raise found
