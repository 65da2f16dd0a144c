"""Celery's way into the harness."""

from uuid import UUID

from celery import shared_task

from agents import harness
from agents.harness.hints import ADVANCE


@shared_task(name=ADVANCE, ignore_result=True)
def advance(run_id: str) -> None:
    harness.advance(UUID(run_id))
