"""A run's agent, children and grants, as the API shows them."""

from typing import Any

from agents.models import Grant, Run
from review.pages.team import at_work


def team(run: Run) -> dict[str, Any]:
    children = run.children.select_related("goal", "agent", "parent_step", "parent_action").order_by(
        "created_at"
    )
    return {
        "agent": run.agent and {"name": run.agent.name, "version": run.agent.version},
        "parent": run.parent_id,
        "children": list(map(_child, children)) if run.child_count else [],
        "responsible": [{"run": each.id, "agent": each.agent_name or None} for each in at_work(run)],
        "grants": list(map(_grant, run.grants.select_related("action__decided_by"))) if run.agent else [],
    }


def _child(run: Run) -> dict[str, Any]:
    return {
        "id": run.id,
        "title": run.goal.title,
        "agent": run.agent_name or None,
        "status": run.status,
        "step": (run.parent_step and run.parent_step.key) or None,
        "action": run.parent_action and run.parent_action.number,
    }


def _grant(grant: Grant) -> dict[str, Any]:
    return {
        "tool": grant.tool,
        "by": str(grant.action.decided_by),
        "expires_at": grant.expires_at,
        "live": grant.is_live,
    }
