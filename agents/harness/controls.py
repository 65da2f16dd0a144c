"""Answer, resume and cancel."""

from agents.contract import AnswerIn
from agents.errors import Conflict
from agents.harness import actions, budgets, guards
from agents.harness.change import Change, by_account
from agents.models import Account, Action, Evidence, Outcome, Provenance, Run, Status


def answer(run: Run, given: AnswerIn, *, actor: Account) -> Run:
    with by_account(run, actor) as change:
        guards.require(change.run, guards.Act.ANSWER)
        if given.question is not None and given.question.split() != change.run.status_reason.split():
            raise Conflict("That question is settled, and the agent now asks another.", code="stale_question")
        # The question is a model's words, so it stays out of the evidence, title included.
        told = Evidence(title=f"Answer from {actor.username}", text=given.text)
        told.provenance, told.attested_by = Provenance.ATTESTED, actor
        actions.finish(change, _question(change), Outcome.SUCCEEDED, f"{actor.username} answered.", [told])
        change.move(Status.EXECUTING)
    return change.run


def resume(run: Run, *, actor: Account) -> Run:
    with by_account(run, actor) as change:
        guards.require(change.run, guards.Act.RESUME)
        change.record("run.resumed")
        if change.run.status == Status.NEEDS_INPUT:
            actions.finish(change, _question(change), Outcome.FAILED, "Nobody could answer. Go on without.")
            change.move(Status.EXECUTING)
        else:
            budgets.top_up(change)
            change.move(Status(change.run.resume_to))
    return change.run


def cancel(run: Run, *, actor: Account) -> Run:
    with by_account(run, actor) as change:
        guards.require(change.run, guards.Act.CANCEL)
        actions.abandon_open(change)
        change.record("run.cancelled")
        change.move(Status.CANCELLED, f"Cancelled by {actor.username}.")
    return change.run


def _question(change: Change) -> Action:
    action = actions.open_action(change.run)
    assert action is not None, "A run that needs input has an open question."
    return action
