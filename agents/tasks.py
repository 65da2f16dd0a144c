"""Celery's way into the harness."""

from uuid import UUID

from celery import shared_task

from agents import harness
from agents.harness.hints import ADVANCE
from agents.harness.regressions import turns, working


@shared_task(name=ADVANCE, ignore_result=True)
def advance(run_id: str) -> None:
    harness.advance(UUID(run_id))


@shared_task(name=turns.TASK, ignore_result=True)
def judge_case() -> None:
    working.judge_next_case()
