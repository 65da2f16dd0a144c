"""Queue, run list, search and run page with 100,000 runs: pytest -s tests/benchmarks/page_speed.py

`many_runs.py` fills each database with copies of 14 real runs, in five projects that 29 accounts share. One
run in 50 has not ended. A real `serve`, with its workers and sweeps, then answers one request at a time over
loopback. Each row is the wall-clock time of 40 requests, up to the last byte, after one that is not counted.
Queries are counted afterwards, for the same address, in another process.

HOLDGATE_BENCH_RUNS sets the number of runs. Each database needs about 4 GB in the temporary folder.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import cycle, islice

import httpx2
import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.support.processes import ROOT, postgres

RUNS = int(os.environ.get("HOLDGATE_BENCH_RUNS", 100_000))
TRIES, TARGET_MS = 40, 150
ROW = 'class="run-row"'


@dataclass(frozen=True)
class Case:
    name: str
    paths: list[str]
    # A right answer holds `sign` this many times or, if that is None, at least once.
    sign: str
    times: int | None = None
    role: str = "reviewer"

    def headers(self, facts):
        if self.paths[0].startswith("/api/"):
            return {"Authorization": f"Bearer {facts['token']}"}
        return {"Cookie": f"holdgate_session={facts['sessions'][self.role]}"}

    def check(self, response):
        found = response.text.count(self.sign)
        assert response.status_code == 200, (self.name, response.text[:2000])
        assert found > 0 if self.times is None else found == self.times, (self.name, found)


def cases(facts):
    last_page, listed = -(-facts["listed"] // 50), '"task_complete"'
    return [
        Case("Queue, a reviewer", ["/"], ROW),
        Case("Queue, an owner", ["/"], ROW, role="owner"),
        Case("Queue, filtered", ["/?kind=review&risk=high&project=default&overdue=true"], ROW),
        Case("Queue, searched", ["/?q=report"], ROW),
        Case("Run list", ["/runs/"], ROW, 50),
        Case("Run list, middle page", [f"/runs/?page={last_page // 2}"], ROW, 50),
        Case("Run list, last page", [f"/runs/?page={last_page}"], ROW, (facts["listed"] - 1) % 50 + 1),
        Case("Run list, filtered", ["/runs/?status=accepted&project=payments"], ROW, 50),
        Case("Search, a common word", ["/runs/?q=report"], ROW, 50),
        Case("Search, a rare word", ["/runs/?q=Zither"], ROW, facts["rare"]),
        Case("Search, no match", ["/runs/?q=xylophone"], ROW, 0),
        Case("Search, Chinese", ["/runs/?q=令牌"], ROW, 50),
        Case("Search, with an accent", ["/runs/?q=überprüfe"], ROW, 50),
        Case("Search, an id", [f"/runs/?q={facts['middle'][:13]}"], ROW, 1),
        Case("Run page, waiting", [f"/runs/{id}/" for id in facts["waiting"]], "Birch"),
        Case("Run page, accepted", [f"/runs/{id}/" for id in facts["ended"]], "Birch"),
        Case("Run page, long", [f"/runs/{facts['long']}/"], "shop number 49"),
        Case("`GET /queue`", ["/api/v1/queue"], '"waiting_since"'),
        Case("`GET /runs`", ["/api/v1/runs"], listed, 20),
        Case("`GET /runs`, middle page", [f"/api/v1/runs?cursor={facts['middle']}"], listed, 20),
        Case("`GET /runs/{id}`", [f"/api/v1/runs/{id}" for id in facts["ended"]], listed, 1),
    ]


def milliseconds(client, case, facts):
    taken = []
    for path in islice(cycle(case.paths), TRIES + 1):
        started = time.perf_counter()
        response = client.get(path, headers=case.headers(facts))
        taken.append(1000 * (time.perf_counter() - started))
        case.check(response)
    return taken[1:]


def print_query_counts(facts):
    """Runs in a process that has the filled database as its own."""
    counts = {}
    for case in cases(facts):
        client = Client(headers={"Host": "localhost"})
        client.cookies.load(case.headers(facts).get("Cookie", ""))
        with CaptureQueriesContext(connection) as queries:
            case.check(client.get(case.paths[0], headers=case.headers(facts)))
        counts[case.name] = len(queries)
    print(json.dumps(counts))


def last_line(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def fill(installation):
    command = [sys.executable, "-m", "tests.benchmarks.many_runs", str(RUNS)]
    return last_line(subprocess.run(command, env=installation.env, cwd=ROOT, capture_output=True, text=True))


def measure(installation, facts):
    server = installation.serve()
    with httpx2.Client(base_url=installation.address, timeout=60, trust_env=False) as client:
        times = {case.name: milliseconds(client, case, facts) for case in cases(facts)}
    server.terminate()
    server.wait()
    counting = f"from tests.benchmarks.page_speed import print_query_counts; print_query_counts({facts!r})"
    return times, last_line(installation.run("shell", "-c", counting))


@pytest.mark.parametrize("database", ["SQLite", "PostgreSQL"])
def test_speed(installation, database):
    with postgres() if database == "PostgreSQL" else nullcontext("") as address:
        installation.env["DATABASE_URL"] = address
        try:
            facts = fill(installation)
            times, counts = measure(installation, facts)
        finally:
            shutil.rmtree(installation.data, ignore_errors=True)  # pytest would keep it.

    print(f"\n\n{database}:", "{runs:,} runs, {unfinished:,} not ended, {events:,} events.".format(**facts))
    print("The long run has {} events, {} pieces of evidence and {} claims.\n".format(*facts["long_size"]))
    print("| Request | Median | 95% | Target | Queries |\n|---|--:|--:|--:|--:|")
    for name, taken in times.items():
        median, most = statistics.median(taken), statistics.quantiles(taken, n=20, method="inclusive")[-1]
        verdict = f"{TARGET_MS} ms{'' if most <= TARGET_MS else ', missed'}"
        print(f"| {name} | {median:.0f} ms | {most:.0f} ms | {verdict} | {counts[name]} |")
