"""A run with its parent and its children. A parent may lock a child, and never the other way round."""

from datetime import timedelta
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.models import ENDED, Action, Run, Status

# A child's end wakes its parent. This makes up for a call that was lost.
LOOK_AGAIN = timedelta(seconds=30)


def of(run: Run) -> QuerySet[Run]:
    """All the runs that work for the same goal, this one included."""
    return Run.objects.filter(Q(id=run.top_id) | Q(root=run.top_id))


def below(run: Run) -> list[UUID]:
    """The ids of its children, of theirs, and so on."""
    if not run.child_count:
        return []
    found = [run.id]
    for child, parent in of(run).order_by("depth").values_list("id", "parent"):
        found += [child] * (parent in found)
    return found[1:]


def actions_for(run: Run) -> QuerySet[Action]:
    """Its own, and those that were taken on its behalf."""
    return Action.objects.filter(run__in=[run.id, *below(run)]).order_by("id")


def open_children(run: Run) -> list[Run]:
    return list(run.children.exclude(status__in=ENDED).order_by("created_at")) if run.child_count else []


def is_held_from_above(run: Run) -> bool:
    parent = Run.objects.filter(id=run.parent_id).first() if run.parent_id else None
    return parent is not None and (parent.status == Status.PAUSED or is_held_from_above(parent))


def look_again_later(run: Run) -> None:
    run.retry_at = timezone.now() + LOOK_AGAIN


def responsible(run: Run) -> list[Run]:
    """The runs whose agents have the work now: those of its open children that wait for none, or itself."""
    return [each for child in open_children(run) for each in responsible(child)] or [run]
