"""A worker's hold on a run. The fencing token, not the clock, decides who may commit."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.harness import caching, failures
from agents.harness.change import HARNESS, Change, writing
from agents.models import AGENTS_TURN, Run

MOST_LOST_WORKERS = 5

logger = logging.getLogger(__name__)


class Overtaken(Exception):
    """A person or another worker has moved the run on."""


def _expiry() -> datetime:
    return timezone.now() + timedelta(seconds=settings.LEASE_SECONDS)


def unattended() -> QuerySet[Run]:
    """Runs that are due for work and that no live worker holds."""
    now = timezone.now()
    free = Q(lease_expires_at=None) | Q(lease_expires_at__lte=now)
    return Run.objects.filter(free, Q(retry_at=None) | Q(retry_at__lte=now), status__in=AGENTS_TURN)


class Lease:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._fence = run.fence

    @property
    def is_held(self) -> bool:
        return self.run.lease_expires_at is not None

    @contextmanager
    def change(self) -> Iterator[Change]:
        with writing():
            run = caching.lock_again(self.run)
            if run.fence != self._fence:
                raise Overtaken
            change = Change(run, HARNESS)
            yield change
            if run.retry_at is None:
                run.failures = 0
            run.lease_expires_at = _expiry() if run.is_working and run.retry_at is None else None
            change.save()
        self.run = run

    def beat_until(self, released: threading.Event) -> None:
        held = Run.objects.filter(id=self.run.id, fence=self._fence).exclude(lease_expires_at=None)
        while not released.wait(settings.LEASE_SECONDS / 3):
            try:
                held.update(lease_expires_at=_expiry())
            except DatabaseError as error:
                logger.warning("The lease on run %s was not renewed: %s", self.run.id, error)
            finally:
                connection.close()


@contextmanager
def hold(run_id: UUID) -> Iterator[Lease | None]:
    """The lease, with a heartbeat; None if the run needs no work now or another worker has it."""
    lease = _claim(run_id)
    released = threading.Event()
    if lease:
        threading.Thread(target=lease.beat_until, args=[released], daemon=True, name="heartbeat").start()
    try:
        yield lease
    finally:
        released.set()


def _claim(run_id: UUID) -> Lease | None:
    with writing():
        run = unattended().select_for_update(no_key=True).filter(id=run_id).first()
        if run is None:
            return None
        change = Change(run, HARNESS)
        run.failures += run.lease_expires_at is not None  # The last holder died without letting go.
        run.fence += 1
        run.lease_expires_at, run.retry_at, run.swept_at = _expiry(), None, None
        if run.failures >= MOST_LOST_WORKERS:
            run.lease_expires_at = None
            failures.block(change, "worker_lost", f"{run.failures} workers in a row died at this step.")
        change.save()
    return Lease(run)
