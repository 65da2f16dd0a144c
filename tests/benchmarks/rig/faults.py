"""The chaos benchmark's faults. Each is mended in the background, while the next one strikes."""

import random
import threading
import time
from collections import Counter

from tests.benchmarks.rig.cluster import START_SECONDS
from tests.support.waiting import wait_for

LEASE_SECONDS, SWEEP_SECONDS = 5, 5
# Long enough for the lease to run out, and for a sweep to give the run to the other worker.
FROZEN_SECONDS = LEASE_SECONDS + SWEEP_SECONDS + 2
AIMING_SECONDS = 3

# How many there are of each in a hundred.
MIX = {
    "kill -9 a worker in a model call": 12,
    "kill -9 a worker in a write": 12,
    "kill -9 a web process": 16,
    "kill -9 the scheduler": 10,
    "freeze a worker in a write": 5,
    "freeze a worker that holds a row lock": 5,
    "kill -9 Redis": 12,
    "kill -9 PostgreSQL": 8,
    "restart PostgreSQL": 5,
    "fail the model": 15,
}
_WORKING = """SELECT count(*) FROM agents_run WHERE status IN
    ('queued', 'planning', 'executing', 'waiting', 'drafting', 'evaluating')"""
_LOCKING = """SELECT 1 FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE application_name = %s
    AND state = 'idle in transaction' AND backend_xid IS NOT NULL AND relation = 'agents_run'::regclass"""


def deal(count, seed):
    """One of each first, so that even a short storm has them all. The order is then shuffled."""
    chance = random.Random(seed)
    rest = [kind for kind, share in MIX.items() for _ in range(share - 1)]
    chance.shuffle(rest)
    kinds = ([*MIX, *rest] * (count // 100 + 1))[:count]
    chance.shuffle(kinds)
    return [(kind, random.Random(chance.random())) for kind in kinds]


class Storm:
    def __init__(self, cluster, model, tracker):
        self.cluster, self.model, self.tracker = cluster, model, tracker
        self.struck, self.surprises = Counter(), []
        self._mending = {}

    def wait_until_ready_for(self, kind):
        """A fault needs something to strike. Other things may still be down."""
        cluster = self.cluster
        needs = [[cluster.database], self._targets(kind)]
        if "worker" in kind or "model" in kind:
            needs += [[cluster.broker], cluster.workers]
        wait_for(lambda: all(any(map(self._is_well, each)) for each in needs), START_SECONDS)

    def strike(self, kind, chance):
        """False if no work was in flight where it should land, and so nothing was done."""
        targets = [each for each in self._targets(kind) if self._is_well(each)]
        chance.shuffle(targets)
        time.sleep(chance.uniform(0, 0.5))
        if not (target := self._aim(kind, targets)):
            return False
        rest = chance.uniform(0.2, 2)
        if kind.startswith("freeze"):
            target.freeze()
            self._mend(target, FROZEN_SECONDS, target.wake)
        elif target is self.model:
            target.failure, failed = chance.choice(target.FAILURES), target.failed
            wait_for(lambda: target.failed > failed or not self._is_calling(target.port))
            self._mend(target, 3 * rest, lambda: setattr(target, "failure", None))
        elif target in self.cluster.members:
            self.kill(target, rest)
        else:
            target.crash() if kind.startswith("kill") else target.stop()
            self._mend(target, rest, target.start)
        self.struck[kind] += 1
        return True

    def kill(self, member, rest=0.2):
        def restart():
            member.start()
            wait_for(lambda: self._has_started(member), START_SECONDS)

        member.kill()
        self._mend(member, rest, restart)

    def calm(self):
        for thread in [*self._mending.values()]:
            thread.join()

    def _has_started(self, member):
        """As a supervisor does, it starts again a process that gave up because the database was away."""
        if member.process.poll() is not None and member.address:
            member.start()
        return member.process.poll() is None and self.cluster.is_up(member)

    def _targets(self, kind):
        cluster = self.cluster
        named = {"worker": cluster.workers, "web": cluster.webs, "scheduler": cluster.schedulers}
        named |= {"Redis": [cluster.broker], "PostgreSQL": [cluster.database], "model": [self.model]}
        return next(targets for word, targets in named.items() if word in kind)

    def _is_well(self, target):
        return target not in self._mending or not self._mending[target].is_alive()

    def _is_calling(self, port):
        return any(worker.is_connected_to(port) for worker in self.cluster.workers if self._is_well(worker))

    def _aim(self, kind, targets):
        deadline = time.monotonic() + AIMING_SECONDS
        while time.monotonic() < deadline:
            if hit := next((each for each in targets if self._is_exposed(kind, each)), None):
                return hit
            time.sleep(0.03)
        return None

    def _is_exposed(self, kind, target):
        if "row lock" in kind:
            return self._catch_with_a_lock(target)
        if "worker" in kind:
            return target.is_connected_to(self.tracker.port if "write" in kind else self.model.port)
        if target is self.model:
            return self._is_calling(target.port)
        return self.cluster.database.ask(_WORKING)[0][0] > 0

    def _catch_with_a_lock(self, worker):
        worker.freeze()
        if self.cluster.database.ask(_LOCKING, worker.name):
            return True
        worker.wake()
        return False

    def _mend(self, target, seconds, mend):
        def later():
            time.sleep(seconds)
            try:
                mend()
            except Exception as error:
                self.surprises.append(repr(error))

        self._mending[target] = threading.Thread(target=later, daemon=True)
        self._mending[target].start()
