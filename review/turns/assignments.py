"""Hand a waiting run to one person."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import F, OuterRef
from django.utils import timezone

from agents.contract import Input
from agents.errors import Conflict, Invalid
from agents.harness import hints
from agents.models import Account, Role, Run
from review import access, queue
from review.mail.models import Notice


class AssignmentIn(Input):
    assignee: str | None


def assign(run: Run, given: AssignmentIn, *, actor: Account) -> None:
    access.require_assigner(actor, run.project)
    with transaction.atomic():
        run = Run.objects.select_for_update().get(id=run.id)
        if (role := queue.role_awaited(run)) is None:
            status = run.get_status_display().lower()
            raise Conflict(
                f"Only a run that waits for a reviewer or an owner can be assigned (status: {status})."
            )
        if given.assignee is None:
            run.assignments.filter(role=role).delete()
        else:
            _hand_over(run, role, _candidate(run, given.assignee), actor)
        transaction.on_commit(partial(hints.broadcast, run.id, run.project_id))


def candidates(run_ids: Collection[UUID]) -> dict[UUID, list[str]]:
    """For each run, the names of the members who could act on it now."""
    members = Run.objects.filter(id__in=run_ids).annotate(
        member=F("project__memberships__account"), name=F("project__memberships__account__username")
    )
    able = members.filter(queue.is_turn_of(OuterRef("member"))).values_list("id", "name")
    found = defaultdict(list)
    for run_id, name in sorted(set(able), key=lambda pair: pair[1].casefold()):
        found[run_id].append(name)
    return found


def _candidate(run: Run, name: str) -> Account:
    able = candidates([run.id])[run.id]
    if name not in able:
        others = f"These can: {', '.join(able)}." if able else "Nobody in the project can."
        raise Invalid("assignee", f"“{name}” cannot act on this run now. {others}", code="cannot_act")
    return Account.objects.get(username=name)


def _hand_over(run: Run, role: Role, assignee: Account, actor: Account) -> None:
    if run.assignments.filter(role=role, assignee=assignee).exists():
        return
    made = {"assignee": assignee, "assigned_by": actor, "assigned_at": timezone.now()}
    run.assignments.update_or_create(role=role, defaults=made)
    if assignee != actor:
        # It is news to them, even if they were told of the run while it was anyone's.
        Notice.objects.filter(run=run, subscription__account=assignee).delete()
