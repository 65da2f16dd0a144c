"""Owners' decisions on a complete run."""

from agents.contract import AcceptanceIn
from agents.errors import Conflict, Invalid
from agents.harness import checkpoints, guards
from agents.harness.change import by_account
from agents.harness.parts import other_parts
from agents.models import Acceptance, Account, Run, Status
from agents.wording import counted, listed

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
        assert run.verdict is not None
        _require_sensible(run, given, actor)
        decided = {**given.model_dump(), "other_parts": other_parts(run, actor, "owner")}
        made = run.acceptances.create(conclusion=run.conclusion, verdict=run.verdict, owner=actor, **decided)
        change.record("acceptance.decided", revision=run.conclusion.revision, **decided)
        checkpoints.keep(change, checkpoints.take(run), actor, acceptance=made)
        run.task_complete = choice != Choice.SEND_BACK
        change.move(*_after(run, given, actor))
    return run


def accepted_by(run: Run) -> list[str]:
    """The owners whose latest decision on the verdict in force is to accept."""
    return _owners_who(run, Choice.ACCEPT)


def _owners_who(run: Run, choice: Choice) -> list[str]:
    decisions = Acceptance.standing().filter(run=run, verdict=run.verdict, decision=choice)
    return list(decisions.values_list("owner__username", flat=True))


def _require_sensible(run: Run, given: AcceptanceIn, actor: Account) -> None:
    accepting = Choice(given.decision) == Choice.ACCEPT
    if not accepting and not given.reason:
        raise Invalid("reason", "Give a reason. Only accepting needs none.", code="reason_needed")
    if accepting and actor.username in (owners := accepted_by(run)):
        raise Conflict(f"You have already accepted. {_still_needed(run, owners)}", code="already_accepted")


def _after(run: Run, given: AcceptanceIn, actor: Account) -> tuple[Status, str]:
    choice = Choice(given.decision)
    deciders = accepted_by(run) if choice == Choice.ACCEPT else [actor.username]
    decided = f"{choice.label} by {listed(deciders)}"
    if choice == Choice.ACCEPT and len(deciders) < run.rules.owners:
        holders = _owners_who(run, Choice.HOLD)
        held = f", and held by {listed(holders)}" if holders else ""
        return Status.NEEDS_ACCEPTANCE, f"{decided}{held}. {_still_needed(run, deciders)}"
    # With several owners, one's reason is not the others'. Each is on the record of its own decision.
    return _NEXT[choice], f"{decided}: {given.reason}" if given.reason and len(
        deciders
    ) == 1 else f"{decided}."


def _still_needed(run: Run, owners: list[str]) -> str:
    return f"{counted(run.rules.owners - len(owners), 'more owner')} must accept."
