"""What the bar at the top of every page needs."""

from typing import Any

from django.http import HttpRequest

from agents.models import Account, Role
from review import access, queue
from review.lessons.managing import waiting_for


def navigation(request: HttpRequest) -> dict[str, Any]:
    account = getattr(request, "user", None)
    if not isinstance(account, Account):
        return {}
    # Templates call these, so a fragment without the bar costs no query.
    return {
        "turn_count": lambda: queue.your_turn(account).count(),
        "may_start": lambda: access.projects_of(account, *access.SUBMITTERS).exists(),
        "stopped_projects": lambda: list(access.projects_of(account).exclude(agents_stopped_by=None)),
        "managed_projects": lambda: list(access.projects_as_person(account, Role.ADMIN)),
        "audited_projects": lambda: list(access.projects_as_person(account, Role.AUDITOR)),
        "insight_projects": lambda: list(access.projects_with_insights(account)),
        "waiting_lessons": lambda: waiting_for(account),
        "may_switch": lambda: access.projects_as_person(account, Role.ADMIN).exists(),
    }
