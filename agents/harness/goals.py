"""Write and revise a run's goal."""

from agents.contract import GoalEditIn, GoalIn
from agents.harness import actions, criteria, guards
from agents.harness.change import Change, by_account
from agents.hashing import hash_json
from agents.models import Account, Criterion, Goal, Risk, Role, Run, Standing, Status


def store_goal(run: Run, wanted: GoalIn, author: Account, revision: int) -> None:
    earlier = {standing.key: standing for standing in Standing.objects.filter(run_id=run.id)}
    # Lowering the risk must not let its editor out of the review that the run was due.
    run.risk = max(run.risk or wanted.risk, wanted.risk, key=Risk.values.index)
    run.goal = Goal.objects.create(
        run_id=run.id,
        revision=revision,
        author=author,
        by_agent=author.memberships.filter(project=run.project, role=Role.AGENT).exists(),
        only_adds=revision > 1 and all(_is_kept(s.criterion, wanted) for s in earlier.values()),
        **wanted.model_dump(exclude={"criteria"}),
    )
    for item in wanted.criteria:
        spec = item.check.model_dump() if item.check else None
        standing = earlier.pop(item.key, None) or Standing(run_id=run.id)
        standing.criterion = Criterion.objects.create(
            goal=run.goal, key=item.key, text=item.text, check_spec=spec
        )
        standing.save()
    for dropped in earlier.values():
        dropped.delete()


def _is_kept(criterion: Criterion, goal: GoalIn) -> bool:
    kept = {"key": criterion.key, "text": criterion.text, "check": criterion.check_spec}
    return any(item.model_dump() == kept for item in goal.criteria)


def goal_hash(goal: GoalIn) -> str:
    return hash_json(goal.model_dump(mode="json"))


def revise_goal(run: Run, edit: GoalEditIn, *, actor: Account) -> Run:
    with by_account(run, actor) as change:
        run = change.run
        guards.require(run, guards.Act.EDIT_GOAL, edit.digest)
        store_goal(run, edit.goal, actor, run.goal.revision + 1)
        change.record("goal.revised", revision=run.goal.revision, sha256=goal_hash(edit.goal))
        actions.abandon_open(change)
        status = _after_revision(change)
        change.lapse_verdict()
        change.move(status, "The goal was revised.")
    return run


def _after_revision(change: Change) -> Status:
    """Go back only as far as needed: finished work that still has its evidence is judged again as it is."""
    run = change.run
    lacking = any(standing.lacks_evidence for standing in criteria.refresh(change).values())
    if run.outside:
        return Status.EVALUATING
    stage = run.resume_to or run.status
    if lacking or stage in (Status.QUEUED, Status.PLANNING, Status.EXECUTING, Status.NEEDS_INPUT):
        return Status.PLANNING
    return Status.DRAFTING if stage == Status.DRAFTING else Status.EVALUATING
