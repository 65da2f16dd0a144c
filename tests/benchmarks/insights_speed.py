"""Causes and outcomes with 10,000 runs: pytest -s tests/benchmarks/insights_speed.py"""

import statistics
import time

from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.models import Setback
from tests.support import history

RUNS, TRIES = 10_000, 5
INSIGHTS = "/projects/default/insights"


def report(name, work):
    """SQLite runs in this process, so its work is counted, and that of other programs is not."""
    seconds = []
    for _ in range(TRIES):
        with CaptureQueriesContext(connection) as queries:
            started = time.process_time()
            work()
            seconds.append(time.process_time() - started)
    print(f"{name:22}{statistics.median(seconds) * 1000:6.0f} ms{len(queries):4} queries")


def test_speed(project, reviewer):
    history.seed(project, RUNS)
    pages = reviewer.browser()

    def load(path):
        assert pages.get(f"{INSIGHTS}/{path}").status_code == 200

    print(f"\n{RUNS:,} runs, {Setback.objects.count():,} setbacks; CPU time, median of {TRIES}")
    for path in ("causes/", "setbacks/", "outcomes/", "runs/", "files/setbacks/", "files/runs/"):
        report(path, lambda path=path: load(path))
