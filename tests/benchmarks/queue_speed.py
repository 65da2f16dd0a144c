"""The queue with 10,000 runs: pytest -s tests/benchmarks/queue_speed.py"""

import statistics
import time
import uuid
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from agents.models import Claim, Conclusion, Criterion, Goal, Run, Standing, Verdict
from review import queue
from review.mail import news
from review.mail.models import Subscription
from review.turns.models import Assignment
from tests.support.api import Api
from tests.support.work import example, publish

RUNS, TRIES = 10_000, 5


def copy(row, **changes):
    return type(row)(
        **{f.attname: getattr(row, f.attname) for f in row._meta.fields} | {"id": None} | changes
    )


@transaction.atomic
def multiply(run, waiting, people):
    """Copies of a real run, each with its own goal, conclusion, claims, verdict and standings."""
    ids = [uuid.uuid4() for _ in range(RUNS - 1)]
    goals = Goal.objects.bulk_create(copy(run.goal, run_id=id, title=f"Task {id.int % 9973}") for id in ids)
    conclusions = Conclusion.objects.bulk_create(copy(run.conclusion, run_id=id) for id in ids)
    verdicts = [copy(run.verdict, run_id=c.run_id, conclusion_id=c.id) for c in conclusions]
    Verdict.objects.bulk_create(verdicts)
    for claim in run.conclusion.claims.all():
        Claim.objects.bulk_create(copy(claim, conclusion_id=c.id) for c in conclusions)
    for standing in run.standings.all():
        criteria = Criterion.objects.bulk_create(copy(standing.criterion, goal_id=g.id) for g in goals)
        pairs = zip(ids, criteria, strict=True)
        Standing.objects.bulk_create(copy(standing, run_id=id, criterion_id=c.id) for id, c in pairs)
    runs = Run.objects.bulk_create(
        copy(
            run,
            id=id,
            goal_id=goals[n].id,
            conclusion_id=conclusions[n].id,
            verdict_id=verdicts[n].id,
            risk=("low", "normal", "high")[n % 3],
            status=run.status if n < waiting else "cancelled",
            status_since=run.status_since - timedelta(minutes=n),
        )
        for n, id in enumerate(ids)
    )
    made = {"role": "reviewer", "assigned_by": people[0], "assigned_at": run.created_at}
    Assignment.objects.bulk_create(
        Assignment(run=each, assignee=people[n % len(people)], **made) for n, each in enumerate(runs[::10])
    )


def report(name, work):
    """SQLite runs in this process, so its work is counted, and that of other programs is not."""
    seconds = []
    for _ in range(TRIES):
        with CaptureQueriesContext(connection) as queries:
            started = time.process_time()
            work()
            seconds.append(time.process_time() - started)
    print(f"{name:22}{statistics.median(seconds) * 1000:6.0f} ms{len(queries):4} queries")


@pytest.mark.parametrize("waiting", [200, RUNS])
def test_speed(project, bot, reviewer, waiting):
    publish(project, rounds=0)
    people = [Api.member(f"person{number}", project, "reviewer").account for number in range(19)]
    multiply(Run.objects.get(id=bot.start(**example(2))["id"]), waiting, people)
    pages, me = reviewer.browser(), reviewer.account
    subscription = Subscription.objects.create(account=me)
    news.mark_told(subscription, dict(queue.your_turn(me).values_list("id", "status_since")))

    print(f"\n{RUNS:,} runs, {waiting:,} waiting, 20 reviewers; CPU time, median of {TRIES}")
    for path in ("/", "/?q=task+12", "/runs/?q=task+12", "/next/"):
        report(path, lambda path=path: pages.get(path))
    report("/api/v1/queue", lambda: reviewer.get("/queue"))
    report("the count in the bar", lambda: queue.your_turn(me).count())
    report("a look for mail", lambda: news.untold(subscription).exists())
