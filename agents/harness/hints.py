"""Queue and socket messages. Either may be lost or doubled: the sweep and a page's resync make up for it."""

import logging
from datetime import datetime, timedelta
from uuid import UUID

from asgiref.sync import async_to_sync
from celery import current_app
from channels.layers import get_channel_layer
from django.db import DatabaseError
from django.db.models import QuerySet
from django.utils import timezone

from agents.models import AGENTS_TURN, Run

ADVANCE = "holdgate.advance"
# A worker keeps a delayed message in memory, so a longer wait is left to the sweep.
LONGEST_DELAY = timedelta(seconds=25)

logger = logging.getLogger(__name__)


def run_group(run_id: UUID) -> str:
    return f"run.{run_id}"


def project_group(project_id: int) -> str:
    return f"project.{project_id}"


def account_group(account_id: int) -> str:
    return f"account.{account_id}"


def enqueue(run_id: UUID, not_before: datetime | None = None) -> None:
    if not_before and not_before > timezone.now() + LONGEST_DELAY:
        return
    # A moment late, since a message that comes before its run is due does nothing.
    eta = not_before and not_before + timedelta(milliseconds=50)
    try:
        current_app.send_task(ADVANCE, [str(run_id)], eta=eta, retry=False, ignore_result=True)
    except Exception as error:
        logger.warning("Run %s could not be queued, and waits for the sweep: %s", run_id, error)


def broadcast(run_id: UUID, project_id: int | None) -> None:
    groups = [run_group(run_id), *([project_group(project_id)] if project_id else [])]
    try:
        async_to_sync(_send)(groups)
    except Exception as error:
        logger.warning("Open pages were not told that run %s changed: %s", run_id, error)


def wake(runs: QuerySet[Run]) -> None:
    """Cut short their wait for another run."""
    try:
        ids = list(runs.values_list("id", flat=True))
        Run.objects.filter(id__in=ids, status__in=AGENTS_TURN, failures=0).update(retry_at=None)
    except DatabaseError as error:
        logger.warning("Waiting runs were not woken, and will look again by themselves: %s", error)
        return
    for run_id in ids:
        enqueue(run_id)


def tell_parent(child: Run) -> None:
    assert child.parent_id is not None
    if child.has_ended:
        wake(Run.objects.filter(id=child.parent_id))
    for run_id in {child.parent_id, child.top_id}:
        broadcast(run_id, None)


def tell_account(account_id: int) -> None:
    """Its sockets ask again what they may see, and close if that is less."""
    try:
        async_to_sync(_send)([account_group(account_id)])
    except Exception as error:
        logger.warning("Open pages were not told that account %s changed: %s", account_id, error)


async def _send(groups: list[str]) -> None:
    layer = get_channel_layer()
    assert layer is not None
    for group in groups:
        await layer.group_send(group, {"type": "changed"})
