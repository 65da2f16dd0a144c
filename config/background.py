"""A Celery worker and the sweep, on threads of the current process."""

import logging
import threading
import time

from django.conf import settings
from django.db import connection

from agents import harness
from config.celery import app

logger = logging.getLogger(__name__)


def start_worker(threads: int) -> None:
    """It is never stopped. Whatever it is doing at exit is resumed from the database, as after a crash."""
    worker = app.WorkController(
        pool_cls="threads",
        concurrency=threads,
        # With a limit, the in-memory broker waits two seconds whenever that many tasks are in hand.
        prefetch_multiplier=1 if settings.REDIS_URL else 0,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    threading.Thread(target=worker.start, daemon=True, name="worker").start()


def start_sweeping() -> None:
    threading.Thread(target=_sweep_forever, daemon=True, name="sweep").start()


def _sweep_forever() -> None:
    while True:
        try:
            harness.sweep()
            harness.apply_retention()
        except Exception:
            logger.exception("The sweep failed, and will run again")
        finally:
            connection.close()
        time.sleep(settings.SWEEP_SECONDS)
