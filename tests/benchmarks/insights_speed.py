"""Causes and outcomes with 10,000 runs: pytest -s tests/benchmarks/insights_speed.py"""

from agents.models import Setback
from tests.benchmarks.queue_speed import RUNS, TRIES, report
from tests.support import history

INSIGHTS = "/projects/default/insights"


def test_speed(project, reviewer):
    history.seed(project, RUNS)
    pages = reviewer.browser()

    def load(path):
        assert pages.get(f"{INSIGHTS}/{path}").status_code == 200

    print(f"\n{RUNS:,} runs, {Setback.objects.count():,} setbacks; CPU time, median of {TRIES}")
    for path in ("causes/", "setbacks/", "outcomes/", "runs/", "files/setbacks/", "files/runs/"):
        report(path, lambda path=path: load(path))
