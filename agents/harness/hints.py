"""Queue and socket messages. Either may be lost or doubled: the sweep and a page's resync make up for it."""

import logging
from datetime import datetime, timedelta
from uuid import UUID

from asgiref.sync import async_to_sync
from celery import current_app
from channels.layers import get_channel_layer

ADVANCE = "holdgate.advance"

logger = logging.getLogger(__name__)


def run_group(run_id: UUID) -> str:
    return f"run.{run_id}"


def project_group(project_id: int) -> str:
    return f"project.{project_id}"


def account_group(account_id: int) -> str:
    return f"account.{account_id}"


def enqueue(run_id: UUID, not_before: datetime | None = None) -> None:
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
