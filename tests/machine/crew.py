"""The workers of one run, and the test's own account of which of them holds it."""

from agents import harness
from tests.machine import oracle, tracker
from tests.machine.model import DOUBTS
from tests.machine.workers import COMMITTED, GONE, THOUGHT, Worker, let_time_pass


class Crew:
    def __init__(self, stage, watch):
        self._stage, self._watch = stage, watch
        self._workers = []
        self.holder = None  # It may be dead, and its lease may have run out.
        self._is_leased = False

    @property
    def working(self):
        return self.holder if self.holder and self.holder.phase != GONE else None

    @property
    def late(self):
        return [worker for worker in self._workers if worker.is_late and worker.phase != GONE]

    def go_on(self):
        """Half a turn, by whatever means it takes. The sweep must find a run that nobody else would."""
        if self.working:
            return self.step(self.working)
        if self.deliver():
            return None
        self.let_time_pass()
        harness.sweep()
        self._stage.reached["saved by the sweep"] += 1
        is_taken = self.deliver() or self._watch.status not in oracle.AGENTS_TURN
        return oracle.rule(12, is_taken, "a run is stuck, and the sweep does not find it", self._watch.status)

    def deliver(self):
        """Queued tasks, until one of them wins the lease."""
        tasks = self._stage.broker.tasks
        while tasks:
            if self.start_worker(tasks.pop(0)):
                return True
        return False

    def start_worker(self, run_id):
        worker = Worker(run_id)
        self._workers.append(worker)
        self._think(worker)
        if worker.phase == THOUGHT:
            oracle.rule(12, not self._is_leased, "a second worker took a run that was held")
            self.overtake("worker")
            self.holder, self._is_leased = worker, True
        elif self._watch.look():  # It found that too many had died here, and blocked the run.
            self.overtake("worker")
        return worker.phase == THOUGHT

    def step(self, worker):
        (self._commit if worker.phase == THOUGHT else self._think)(worker)

    def overtake(self, by):
        if self.holder:
            self.holder.is_late = by
        self.holder, self._is_leased = None, False

    def replace_worker(self):
        """Its lease runs out while it is frozen, and the sweep brings another."""
        if frozen := self.working:
            self.let_time_pass()
            harness.sweep()
            oracle.rule(12, self.deliver() or frozen.is_late, "nobody took over from a frozen worker")

    def kill_worker(self):
        if worker := self.working:
            self._stage.reached["death between a write and its record"] += worker.has_written
            worker.kill()

    def let_time_pass(self):
        let_time_pass(self._watch.id)
        self._is_leased = False

    def wake_the_late(self):
        for worker in self.late:
            while worker.phase != GONE:
                self.step(worker)

    def dismiss(self):
        for worker in self._workers:
            if worker.phase in (THOUGHT, COMMITTED):
                worker.kill()

    def _think(self, worker):
        model, writes = self._stage.model, self._stage.tracker.writes
        sent = len(writes)
        model.begin_turn()
        worker.step()
        worker.was_in_doubt = model.turn.get("evaluator") in DOUBTS
        worker.has_written = len(writes) > sent
        oracle.rule(12, not (worker.is_late and worker.has_written), "a late worker sent a write")
        for index in range(sent, len(writes)):
            self._check_write(writes[index], writes[:index])

    def _check_write(self, write, earlier):
        is_allowed = (
            write.tool != tracker.CLOSE and (write.tool, write.arguments) in self._stage.model.proposed
        )
        kind = {"is_allowed": is_allowed, "is_idempotent": write.tool == tracker.LABEL}
        oracle.check_write(write, earlier, self._watch.actions(), self._watch.ledger, **kind)
        reached = self._stage.reached
        reached["write"] += 1
        reached["write as a reviewer edited it"] += "edited" in write.arguments["title"]
        reached["write repeated under its key"] += write.tool == tracker.LABEL and write in earlier

    def _commit(self, worker):
        worker.step()
        self._watch.look(worker)
        if worker.is_late:
            self._stage.reached[f"commit after a {worker.is_late} overtook"] += 1
        else:
            worker.has_written = False
            self._is_leased = worker.phase != GONE
            self.holder = worker if self._is_leased else None
