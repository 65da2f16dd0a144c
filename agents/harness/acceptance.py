"""An owner's decision on a complete run."""

from agents.contract import AcceptanceIn
from agents.errors import Invalid
from agents.harness import guards
from agents.harness.change import by_account
from agents.harness.parts import other_parts
from agents.models import Acceptance, Account, Run, Status

Choice = Acceptance.Choice

_NEXT = {
    Choice.ACCEPT: Status.ACCEPTED,
    Choice.HOLD: Status.HELD,
    Choice.REJECT: Status.REJECTED,
    Choice.SEND_BACK: Status.NEEDS_REVIEW,
}


def decide_acceptance(run: Run, given: AcceptanceIn, *, actor: Account) -> Run:
    choice = Choice(given.decision)
    with by_account(run, actor) as change:
        run = change.run
        guards.require(run, guards.Act.ACCEPTANCE, given.digest)
        assert run.conclusion is not None
        if choice != Choice.ACCEPT and not given.reason:
            raise Invalid("reason", "Give a reason. Only accepting needs none.", code="reason_needed")
        decided = {**given.model_dump(), "other_parts": other_parts(run, actor, "owner")}
        run.acceptances.create(conclusion=run.conclusion, owner=actor, **decided)
        change.record("acceptance.decided", revision=run.conclusion.revision, **decided)
        run.task_complete = choice != Choice.SEND_BACK
        change.move(
            _NEXT[choice], f"{choice.label} by {actor.username}{': ' + given.reason if given.reason else '.'}"
        )
    return run
