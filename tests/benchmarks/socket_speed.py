"""From a commit to the browser: pytest -s tests/benchmarks/socket_speed.py

200 signed-in sockets are open: one on each of 200 runs, then all on one run, then all on the queue. A person
comments on a run or, for the queue, cancels one. The clock starts at the time of the change's last event,
which is taken inside the transaction, so the commit itself is counted. It stops as each socket's client reads
its message. With PostgreSQL and Redis the change is made in one web process, and the sockets are shared
between that and another.

Then, with a socket on each run, a real Chromium shows a run's page. The clock stops when the comment is in
its document: after the hint, the page's request for itself, and the morph. The other sockets' clients load no
page.

The clients run in the benchmark's own process, on the same cores. HOLDGATE_BENCH_SOCKETS (200) and
HOLDGATE_BENCH_CHANGES (40 for each row) set the size.
"""

import asyncio
import statistics
import time
from contextlib import AsyncExitStack, ExitStack
from datetime import datetime

import pytest
from playwright.sync_api import sync_playwright
from websockets.asyncio.client import connect

from tests.benchmarks.rig.cluster import MODES, running, size, table
from tests.browser.conftest import QUIET
from tests.support.processes import join, program
from tests.support.work import OUTCOME, goal, suite

SOCKETS, CHANGES, REST_SECONDS = size("SOCKETS", 200), size("CHANGES", 40), 0.1

WATCH = """words => { window.shown = new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!document.body.textContent.includes(words)) return;
    observer.disconnect();
    resolve(Date.now() / 1000);
  });
  observer.observe(document.body, { subtree: true, childList: true, characterData: true });
}); }"""


class Scene:
    def __init__(self, cluster):
        self.cluster = cluster
        self.session = join(cluster.installation.first_link(), "maya")
        self.cookie = self.session.cookies["holdgate_session"]
        self.api = cluster.installation.api("rita", "reviewer")
        body = {"goal": goal(suite=OUTCOME), "submission": suite()}
        posted = [self.api.post("/runs", body, expect=201) for _ in range(max(SOCKETS, CHANGES + 1))]
        self.runs = [self.api.settled(run) for run in posted]

    def comment(self, run, words="Looking."):
        self.api.post(f"/runs/{run['id']}/comments", {"text": words})

    def cancel(self, run):
        self.api.post(f"/runs/{run['id']}/cancel")

    def last_changed(self, run):
        return datetime.fromisoformat(self.api.events(run)[-1]["at"]).timestamp()

    async def open(self, stack, paths):
        sockets, webs = [], self.cluster.webs
        for number, path in enumerate(paths):
            address = webs[number % len(webs)].address.replace("http", "ws") + path
            cookie = {"Cookie": f"holdgate_session={self.cookie}"}
            sockets.append(
                await stack.enter_async_context(connect(address, additional_headers=cookie, proxy=None))
            )
        await asyncio.gather(*map(fall_silent, sockets))
        return sockets

    async def delays(self, paths, change, runs, hearers):
        found = []
        async with AsyncExitStack() as stack:
            sockets = await self.open(stack, paths)
            for number, run in enumerate(runs):
                listening = asyncio.gather(*map(arrival, hearers(sockets, number)))
                await asyncio.to_thread(change, run)
                arrivals = await asyncio.wait_for(listening, 60)
                changed = await asyncio.to_thread(self.last_changed, run)
                found += [at - changed for at in arrivals]
                await asyncio.sleep(REST_SECONDS)
        return found


def path_of(run):
    return f"/ws/runs/{run['id']}/"


async def arrival(socket):
    assert await socket.recv() == '{"changed": true}'
    return time.time()


async def fall_silent(socket):
    """A socket is greeted as it opens."""
    await socket.recv()
    try:
        while True:
            await asyncio.wait_for(socket.recv(), 2)
    except TimeoutError:
        pass


def until_shown(scene):
    run, address, found = scene.runs[-1], scene.cluster.webs[-1].address, []
    with ExitStack() as stack:
        for other in scene.runs[: SOCKETS - 1]:
            stack.enter_context(scene.cluster.installation.socket(scene.session, path_of(other)))
        chromium = stack.enter_context(sync_playwright()).chromium
        page = chromium.launch(executable_path=program("chromium", "chromium-browser"), args=QUIET).new_page()
        page.context.add_cookies([{"name": "holdgate_session", "value": scene.cookie, "url": address}])
        page.goto(f"{address}/runs/{run['id']}/")
        page.wait_for_selector("#connection[data-state=live]", state="attached")
        for number in range(CHANGES):
            page.wait_for_timeout(500)
            page.evaluate(WATCH, words := f"Comment number {number}.")
            scene.comment(run, words)
            shown = page.evaluate("Promise.race([shown, new Promise((end) => setTimeout(end, 30000))])")
            assert shown, "The page never showed the comment."
            found.append(shown - scene.last_changed(run))
    return found


def row(name, delays):
    assert min(delays) > 0, "A message that came before the change was counted."
    figures = (
        statistics.median(delays),
        statistics.quantiles(delays, n=20, method="inclusive")[-1],
        max(delays),
    )
    return name, len(delays), *(f"{1000 * each:.0f} ms" for each in figures), "95% within 100 ms"


@pytest.mark.parametrize("mode", MODES)
def test_speed(tmp_path, mode):
    with running(tmp_path, mode, None, threads=8, webs=2) as cluster:
        scene = Scene(cluster)
        runs, own, everyone = scene.runs, lambda sockets, n: [sockets[n]], lambda sockets, _: sockets
        cases = {
            "A socket on each run": (
                map(path_of, runs[:SOCKETS]),
                scene.comment,
                runs[:SOCKETS][:CHANGES],
                own,
            ),
            "All on one run": ([path_of(runs[0])] * SOCKETS, scene.comment, runs[:1] * CHANGES, everyone),
            "All on the queue": (["/ws/runs/"] * SOCKETS, scene.cancel, runs[:CHANGES], everyone),
        }
        rows = [row(name, asyncio.run(scene.delays(*case))) for name, case in cases.items()]
        rows.append(row("Until Chromium shows it", until_shown(scene)))
        assert "ERROR" not in cluster.installation.output
    table((f"{SOCKETS} sockets, {mode}", "Messages", "Median", "95%", "Slowest", "Target"), *rows)
