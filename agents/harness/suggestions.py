"""Criteria that the evaluator suggested, and the goal that adopting one would make."""

from itertools import count
from typing import Any

from agents.models import Criterion, Run, Verdict
from agents.roles.drafter import new_criteria


def suggested_criteria(run: Run) -> list[str]:
    """They outlast their verdict, which lapses as soon as the first of them is adopted."""
    latest = run.verdicts.filter(by=Verdict.By.MODEL).values_list("suggestions", flat=True).last()
    return new_criteria(latest, run.goal.criteria.values_list("text", flat=True)) if latest else []


def goal_with(run: Run, text: str) -> dict[str, Any]:
    """As `GoalIn` takes it."""
    goal = run.goal
    # Evidence may still name the key of a criterion that was dropped.
    taken = set(Criterion.objects.filter(goal__run=run).values_list("key", flat=True))
    key = next(key for number in count(goal.criteria.count() + 1) if (key := f"c{number}") not in taken)
    kept = [criterion.content for criterion in goal.criteria.filter(mandatory=False)]
    criteria = [*kept, {"key": key, "text": text}]
    return {"title": goal.title, "description": goal.description, "risk": goal.risk, "criteria": criteria}
