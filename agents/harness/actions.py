"""An action's life: stored intent, the policy's ruling, the tool, the outcome."""

from collections.abc import Iterable

from django.utils import timezone

from agents.harness import criteria, evidence, plans
from agents.harness.change import HARNESS, Change
from agents.models import Action, Evidence, Outcome, Provenance, Run, Status
from agents.policy import Call, rule_on
from agents.roles.proposals import ProposedAction
from agents.tools import TOOLS, Context, Effect, Excerpt, Question, Result

MOST_ACTIONS_IN_A_STEP = 12


def open_action(run: Run) -> Action | None:
    return run.actions.filter(finished_at=None).first()


def intend(change: Change, proposal: ProposedAction) -> None:
    run = change.run
    step = plans.current_step(run)
    earlier = list(step.actions.all())
    if any((action.tool, action.arguments) == (proposal.tool, proposal.arguments) for action in earlier):
        plans.finish_step(change, "Ended by the harness: the executor repeated a call.")
        return
    if len(earlier) >= MOST_ACTIONS_IN_A_STEP:
        plans.finish_step(change, f"Ended by the harness after {MOST_ACTIONS_IN_A_STEP} actions.")
        return
    tool = TOOLS[proposal.tool]
    ruling = rule_on(
        Call(tool.name, tool.effect, tool.reach, proposal.arguments), run.policy.policy, run.risk
    )
    action = run.actions.create(
        step=step,
        number=run.actions.count() + 1,
        tool=proposal.tool,
        arguments=proposal.arguments,
        effect=tool.effect,
        reach=tool.reach,
        ruling=Action.Ruling.ALLOW if ruling.decision == "allow" else Action.Ruling.DENY,
    )
    named = {name: getattr(action, name) for name in ("number", "tool", "arguments", "ruling")}
    change.record("action.intended", actor="holdgate:executor", **named)
    if ruling.decision != "allow":
        finish(change, action, Outcome.FAILED, ruling.reason)


def perform(action: Action) -> Result | Question:
    """Run exactly the stored arguments, outside any transaction."""
    tool, run = TOOLS[action.tool], action.run
    # An action that is still open after a crash may already have run. Only a read can simply run again.
    assert tool.effect is Effect.READ
    rejected = [Excerpt(item.source, item.title, item.text) for item in run.evidence.filter(rejected=True)]
    context = Context(dict(run.sources.values_list("name", "text")), rejected)
    return tool.call(action.arguments, context)


def observe(change: Change, action: Action, result: Result | Question) -> None:
    change.run.steps_used += 1
    if isinstance(result, Question):
        action.outcome, action.summary = Outcome.PENDING, result.text
        action.save()
        change.move(Status.NEEDS_INPUT, result.text)
        return
    # No outcome: that a search succeeded must not meet an `outcome` check.
    found = (
        Evidence(title=item.title, text=item.text, source=item.source, provenance=Provenance.OBSERVED)
        for item in result.excerpts
        if item.text.strip()
    )
    finish(change, action, Outcome(result.outcome), result.summary, found)


def finish(
    change: Change, action: Action, outcome: Outcome, summary: str, found: Iterable[Evidence] = ()
) -> None:
    for item in found:
        item.action, item.tool, item.criteria = action, action.tool, action.step.criteria
        action.evidence_keys.append(evidence.add(change, item).key)
    action.outcome, action.summary, action.finished_at = outcome, summary, timezone.now()
    action.save()
    named = {"number": action.number, "outcome": outcome, "summary": summary}
    change.record("action.finished", actor=HARNESS, evidence=action.evidence_keys, **named)
    if action.evidence_keys:
        criteria.refresh(change)


def abandon_open(change: Change) -> None:
    if action := open_action(change.run):
        finish(change, action, Outcome.FAILED, "A person's decision came first.")
