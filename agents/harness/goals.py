"""Write and revise a run's goal."""

from agents.contract import GoalEditIn, GoalIn
from agents.harness import actions, criteria, guards
from agents.harness.change import Change, by_account
from agents.hashing import hash_json
from agents.models import Account, Criterion, Goal, Role, Run, Standing, Status


def store_goal(run: Run, wanted: GoalIn, author: Account, revision: int) -> None:
    run.goal = Goal.objects.create(
        run_id=run.id,
        revision=revision,
        author=author,
        by_agent=author.memberships.filter(project=run.project, role=Role.AGENT).exists(),
        **wanted.model_dump(exclude={"criteria"}),
    )
    earlier = {standing.key: standing for standing in Standing.objects.filter(run_id=run.id)}
    for item in wanted.criteria:
        spec = item.check.model_dump() if item.check else None
        standing = earlier.pop(item.key, None) or Standing(run_id=run.id)
        standing.criterion = Criterion.objects.create(
            goal=run.goal, key=item.key, text=item.text, check_spec=spec
        )
        standing.save()
    for dropped in earlier.values():
        dropped.delete()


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
    was_finished = run.status in (Status.EVALUATING, Status.NEEDS_REVIEW) or run.task_complete
    if run.outside or (was_finished and not lacking):
        return Status.EVALUATING
    return (
        Status.DRAFTING
        if run.can_answer and not lacking and run.status == Status.DRAFTING
        else Status.PLANNING
    )
