"""What can happen to one run: the move that each status waits for, and the ways to bring it to a moment."""

from itertools import count

from tests.machine import oracle, work
from tests.machine.crew import Crew
from tests.machine.watch import Watch
from tests.machine.workers import COMMITTED, THOUGHT

# Far more than any run needs once nothing goes wrong.
MOST_MOVES = 300

_NUMBERS = count(1)


class World:
    def __init__(self, stage, author, risk, keys, first_submission=None):
        self.stage, self._attempts = stage, count(1)
        # Holdgate remembers how a model judged the same work, so no two runs may be alike.
        goal = {"title": "Do the work", "description": f"Case {next(_NUMBERS)}.", "risk": risk}
        request = {"goal": goal | {"criteria": [work.criterion(key) for key in keys]}}
        if first_submission is None:
            request["sources"] = work.SOURCES
        else:
            request["submission"] = self._submission(keys, "v1", **first_submission)
        self.watch = Watch(stage, author, request)
        self.ledger = self.watch.ledger
        self.crew = Crew(stage, self.watch)

    @property
    def run(self):
        return self.watch.run

    @property
    def has_ended(self):
        return self.watch.status in oracle.ENDED

    def ask(self, name, route, action=None, **body):
        """A request that moves the digest or the status overtakes the worker."""
        before = self.run
        path = f"actions/{action['number']}/{route}" if action else route
        is_taken = self.watch.send(name, path, body, action)
        if any(before[fact] != self.run[fact] for fact in ("digest", "status")):
            self.crew.overtake("person")
        return is_taken

    def digest(self, age=0):
        return self.watch.digests[-1 - min(age, len(self.watch.digests) - 1)]

    def submit(self, name="bot", version=None, **content):
        body = self._submission(self.ledger.criteria, version or self.ledger.artifact, **content)
        return self.ask(name, "submissions", **body)

    def submit_sound_work(self):
        return self.submit(results=dict.fromkeys(("suite", "lint", "cause"), "succeeded"))

    def _submission(self, keys, version, results, is_right=True, is_fresh=True, has_notes=False):
        attempt = next(self._attempts) if is_fresh else 0
        sent = [work.evidence(key, got, attempt) for key, got in results.items() if key in keys and got]
        conclusion = work.RIGHT if is_right else work.WRONG
        return {
            "conclusion": conclusion,
            "artifact_version": version,
            "evidence": sent + [work.NOTES] * has_notes,
        }

    def review(self, name, decision, age=0, reason="I have read it.", **lists):
        return self.ask(name, "verdicts", digest=self.digest(age), decision=decision, reason=reason, **lists)

    def what_a_pass_needs(self):
        states = oracle.states(self.run)
        ticks = [key for key in states if states[key] == "unconfirmed" and self.ledger.check_of(key)]
        waivers = [key for key in states if states[key] in (*oracle.LACKING, "unverifiable")]
        return {"confirm": ticks, "waive": waivers}

    def decide(self, name, decision, age=0):
        return self.ask(
            name, "acceptance", digest=self.digest(age), decision=decision, reason="I have seen it."
        )

    def approve(self, name, decision):
        action = self.watch.waiting_action()
        edited = {"arguments": {"title": f"edited {action['number']}"}} if decision == "edit" else {}
        return self.ask(name, "approval", action, decision=decision, reason="So.", **edited)

    def resolve(self, decision=None):
        """Unless told what to say, the reviewer looks in the tracker and tells the truth."""
        action = self.watch.waiting_action()
        made = [write[:2] for write in self.stage.tracker.writes if write.happened]
        truth = "happened" if (action["tool"], action["arguments"]) in made else "did_not_happen"
        reason = f"I looked for the write of action {action['number']}."
        return self.ask("rita", "resolution", action, decision=decision or truth, reason=reason)

    def move(self):
        """Whoever's turn it is does the plain, right thing, and that must never be refused."""
        status = self.watch.status
        if status in oracle.AGENTS_TURN:
            self.crew.go_on()
        else:
            assert self._persons_move(status), f"A run is stuck in {status}: {self.watch.answer}"

    def _persons_move(self, status):
        if status == "needs_approval":
            return self.approve("rita", "approve")
        if self.is_at("a doubt"):
            return self.resolve()
        if status in ("blocked", "paused"):
            return self.ask("rita", "resume")
        if status == "needs_resubmission":
            return self.submit_sound_work()
        if status == "needs_review":
            return self.review("rita", "PASS", **self.what_a_pass_needs())
        return self.decide("omar", "accept")

    def is_at(self, moment):
        status, worker = self.watch.status, self.crew.working
        has_thought = bool(worker) and worker.phase == THOUGHT
        match moment:
            case "a thought":
                return has_thought
            case "a thought on the verdict":
                return has_thought and status == "evaluating"
            case "a write about to be sent":
                return bool(worker) and worker.phase == COMMITTED and self.watch.last_event == "action.begun"
            case "a write sent":
                return has_thought and worker.has_written
            case "an approval":
                return status == "needs_approval"
            case "a halt in the work":
                return status != "executing"
            case "a doubt":
                return (self.run["stop_reason"] or {}).get("code") == "write_unknown"
            case "a verdict":
                return status in ("needs_review", "needs_resubmission", *oracle.OWNERS_TURN)
            case "the owner's turn":
                return status in oracle.OWNERS_TURN
        assert moment == "the end"
        return self.has_ended

    def go_to(self, moment):
        """A number of moves, or until a moment. No run is accepted on the way to anything but the end."""
        for made in range(MOST_MOVES):
            is_there = made == moment if isinstance(moment, int) else self.is_at(moment)
            if is_there or self.has_ended or (moment != "the end" and self.is_at("the owner's turn")):
                return is_there
            self.move()
        raise AssertionError(f"A run is stuck: it is {self.watch.status} after {MOST_MOVES} moves.")

    def finish(self):
        self.go_to("the end")
        self.crew.wake_the_late()
        self.crew.start_worker(self.watch.id)  # A task that was doubled long ago.
        oracle.check_outcomes(self.watch.actions(), self.stage.tracker.writes)
        self.watch.check_history()
