"""Start to ready, and an idle server's memory and CPU: pytest -s tests/benchmarks/start_speed.py

It runs `holdgate serve --demo` on SQLite, as `make run` does, HOLDGATE_BENCH_STARTS times (5) on an empty
data folder and as often again on a used one, and gives medians. A start lasts from the creation of the
process until /healthz answers 200 and the sign-in page has been rendered. Python's bytecode is compiled by
a start that is timed apart, since pip does that as it installs and uv leaves it to the first start.

Memory is the resident set of the one process, after it has been left alone for HOLDGATE_BENCH_IDLE_SECONDS
(15): once after a first start, and again after a run in which a model, reached over HTTP, plans, reads its
sources, writes and evaluates. Idle CPU is the share of one core that it used while left alone.
"""

import os
import statistics
import time

import httpx2
import psutil

from tests.support.processes import Installation
from tests.support.work import SOURCES, laptops

STARTS = int(os.environ.get("HOLDGATE_BENCH_STARTS", 5))
IDLE_SECONDS = int(os.environ.get("HOLDGATE_BENCH_IDLE_SECONDS", 15))


def installed(folder, bytecode):
    folder.mkdir()
    installation = Installation(folder)
    installation.env |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(bytecode)}
    return installation


def start(installation):
    """The process, and its seconds to ready by the clock and of CPU."""
    with httpx2.Client(base_url=installation.address, timeout=60) as client:
        started = time.perf_counter()
        server = installation.spawn("serve", "--demo", "--port", str(installation.port))
        while not is_healthy(client):
            assert server.poll() is None, installation.output
            time.sleep(0.02)
        assert 'type="password"' in client.get("/", follow_redirects=True).text
        return server, (time.perf_counter() - started, cpu_seconds(server))


def is_healthy(client):
    try:
        return client.get("/healthz").status_code == 200
    except httpx2.ConnectError:
        return False


def cpu_seconds(server):
    return sum(psutil.Process(server.pid).cpu_times()[:2])


def timed(installation):
    with installation:
        return start(installation)[1]


def idle(server):
    """Megabytes, and percent of a core. The first third is left for what was under way to end."""
    time.sleep(IDLE_SECONDS / 3)
    before, seconds = cpu_seconds(server), IDLE_SECONDS * 2 / 3
    time.sleep(seconds)
    return psutil.Process(server.pid).memory_info().rss / 1e6, 100 * (cpu_seconds(server) - before) / seconds


def one_run(installation):
    api = installation.api("rita", "reviewer")
    run = api.start(laptops(), sources=SOURCES, project="default")
    assert (run["status"], run["verdict"]["by"]) == ("needs_review", "model"), run


def test_start_and_idle(tmp_path, model_server):
    bytecode = tmp_path / "bytecode"
    uncompiled = timed(installed(tmp_path / "compiling", bytecode))
    installations = [installed(tmp_path / str(number), bytecode) for number in range(STARTS)]
    starts = {
        "First start, which creates the database": [timed(each) for each in installations],
        "Later starts": [timed(each) for each in installations],
        "The very first, if Python has compiled nothing yet": [uncompiled],
    }
    with installed(tmp_path / "idle", bytecode) as installation:
        installation.use_model(model_server.url)
        server, _ = start(installation)
        rests = {"fresh": idle(server)}
        one_run(installation)
        rests["after one run"] = idle(server)

    print("\n\n| What | Measured | Target |\n|---|---|---|")
    for name, tries in starts.items():
        clock, cpu = map(statistics.median, zip(*tries, strict=True))
        print(f"| {name} | {clock:.1f} s ({cpu:.1f} s of CPU) | Under 4 s |")
    for name, (megabytes, percent) in rests.items():
        print(f"| Idle, {name} | {megabytes:.0f} MB, {percent:.1f}% of a core | Under 200 MB |")
