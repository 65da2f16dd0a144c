"""Store a proposed plan, and move its cursor."""

from agents.harness.change import Change
from agents.models import Plan, Run, Status, Step
from agents.roles.proposals import ProposedPlan


def current_step(run: Run) -> Step:
    step = run.plan.current_step() if run.plan else None
    assert step is not None, "An executing run has a step under its cursor."
    return step


def adopt(change: Change, proposal: ProposedPlan, open_keys: list[str]) -> None:
    """Steps may serve only `open_keys`, so that going back for one criterion cannot unsettle another."""
    run = change.run
    version = run.plan.version + 1 if run.plan else 1
    run.plan = Plan.objects.create(run=run, version=version, reason=run.status_reason)
    steps = Step.objects.bulk_create(
        Step(
            plan=run.plan,
            position=position,
            title=step.title,
            criteria=[key for key in open_keys if key in step.criteria] or open_keys,
            depends_on=sorted({number - 1 for number in step.depends_on if 1 <= number <= position}),
            assumptions=list(step.assumptions),
        )
        for position, step in enumerate(proposal.steps)
    )
    listed = [{"title": step.title, "criteria": step.criteria} for step in steps]
    change.record("plan.written", actor="holdgate:planner", version=version, steps=listed)
    change.move(Status.EXECUTING if steps else Status.DRAFTING)


def finish_step(change: Change, summary: str) -> None:
    step = current_step(change.run)
    step.summary = summary
    step.save()
    plan = step.plan
    plan.cursor += 1
    plan.save()
    change.record("step.finished", plan=plan.version, position=step.position, title=step.title)
    if plan.current_step() is None:
        change.move(Status.DRAFTING)
