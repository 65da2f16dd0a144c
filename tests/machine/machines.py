"""The state machines. Each upset brings a run to some moment, by plain moves, and then disturbs it.

The oracle is asked after every move, and not only after every upset.

An example is dear, so few can be run, and each must go deep. Hypothesis switches a random share of a
machine's rules off for each example; here one rule draws from all the upsets, and favours those not yet
seen. Its first example is always the simplest: every upset in order, with the first of each choice.
Those are chosen so that this example alone reaches every state that `test_machine.py` asks for.
"""

import sys

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from agents import harness
from tests.machine import model, oracle, work
from tests.machine.world import World


def among(*choices):
    """A choice that is named twice is twice as likely. Hypothesis shrinks towards the first."""
    return st.sampled_from(choices)


def upset(**strategies):
    def mark(method):
        method.arguments = st.fixed_dictionaries(strategies)
        return method

    return mark


def _pick(items, index):
    return [list(items)[index % len(items)]] if items else []


AGES = among(0, 0, 0, 1, 2)  # Of a digest: how many times it has moved since.
MOMENTS = among("a verdict", 0, 1, 3, "a thought", "a thought on the verdict", "the owner's turn")
PICKS = among(0, 1, 2)


AUTHORSHIP = {"author": among("alice", "bot", "pat", "mixed"), "risk": among("normal", "low", "low", "high")}


class AnyRun(RuleBasedStateMachine):
    CRITERIA = ()

    def __init__(self, stage):
        super().__init__()
        self.stage, self.world, self.draw = stage, None, None
        self._unseen = self.upsets()

    @classmethod
    def upsets(cls):
        methods = [item for each in reversed(cls.__mro__) for item in vars(each).items()]
        return [name for name, method in methods if hasattr(method, "arguments")]

    @rule(data=st.data())
    def something_happens(self, data):
        self.draw = data.draw
        if not self.world or self.world.has_ended:
            self.start(**self.draw(st.fixed_dictionaries(AUTHORSHIP), "a new run"))
        name = self.draw(among(*self._unseen * 2, *self.upsets()), "upset")
        self._unseen = [other for other in self._unseen if other != name]
        chosen = getattr(self, name)
        chosen(**self.draw(chosen.arguments, "with"))

    def start(self, author, risk):
        if self.world:
            self.world.finish()
        self.stage.clear()
        keys = self.draw(st.lists(among(*self.CRITERIA), min_size=1, max_size=3, unique=True), "criteria")
        self.world = self.new_world(author, risk, keys)

    def teardown(self):
        try:
            if self.world and not sys.exception():
                self.world.finish()
        finally:
            if self.world:
                self.world.crew.dismiss()

    def new_world(self, author, risk, keys):
        raise NotImplementedError

    def find_work(self):
        """Give the agents something to do again, if they are done."""
        raise NotImplementedError

    def line_up(self, role, fault):
        # Holdgate tries once more, so a model must be down twice to be down for good.
        self.stage.model.faults[role] += [fault] * (
            self.draw(among(2, 1), "times") if fault == "is_down" else 1
        )

    @upset(losses=among(2, 1))
    def a_task_is_lost(self, losses):
        """The second time, it is the sweep's own."""
        self.find_work()
        tasks = self.stage.broker.tasks
        for _ in range(losses):
            self.stage.reached["task lost"] += bool(tasks)
            tasks.clear()
            harness.sweep()

    @upset(at=among("a thought", 0, 1, 2))
    def a_task_is_doubled(self, at):
        world = self.world
        self.find_work()
        world.go_to(at)
        self.stage.reached["task doubled under a lease"] += bool(world.crew.working)
        world.crew.start_worker(world.watch.id)
        self.stage.broker.tasks.append(world.watch.id)

    @upset(at=among("a thought", "a thought on the verdict", 2), wakes=among(0, 1, 3, None))
    def a_worker_freezes(self, at, wakes):
        self.find_work()
        self.world.go_to(at)
        self.freeze(wakes)

    def freeze(self, wakes):
        """It wakes this many moves after another has taken over; with None, when the run has ended."""
        self.world.crew.replace_worker()
        if wakes is not None:
            self.world.go_to(wakes)
            self.world.crew.wake_the_late()

    @upset(at=among("a thought", "a thought on the verdict", 2), times=among(1, 1, 2, 6))
    def workers_die(self, at, times):
        self.find_work()
        self.world.go_to(at)
        for _ in range(times):
            self.world.crew.kill_worker()
            self.world.go_to(1)

    @upset(
        at=among("a thought on the verdict", "a thought", 2),
        by=among("edit", "edit", "verdict", "verdict", "pause", "cancel"),
    )
    def a_person_overtakes_the_worker(self, at, by):
        self.find_work()
        self.world.go_to(at)
        self.overtake(by)

    def overtake(self, by):
        if by == "edit":
            self.edit_goal("alice", "reword")
        elif by == "verdict":
            self.world.review("rita", "REVISE")
        else:
            self.world.ask("rita", by)
        self.world.crew.wake_the_late()

    @upset(fault=among(*model.DOUBTS))
    def the_evaluator_is_in_doubt(self, fault):
        self.evaluate_with(fault)

    @upset(fault=among("says_revise", "says_reopen"))
    def the_evaluator_objects(self, fault):
        self.evaluate_with(fault)

    def evaluate_with(self, fault):
        self.line_up("evaluator", fault)
        self.find_work()
        self.world.go_to("a verdict")

    @upset(
        at=MOMENTS,
        name=among("rita", "rita", "rita", "pat", "omar"),
        age=AGES,
        kind=among("reopen", "pass", "bare pass", "silent pass", "revise", "reject"),
        pick=PICKS,
    )
    def someone_gives_a_verdict(self, at, name, age, kind, pick):
        world = self.world
        world.go_to(at)
        if at and not world.run["can_answer"]:
            world.go_to("a verdict")
        decision, lists = {
            "pass": ("PASS", world.what_a_pass_needs()),
            "bare pass": ("PASS", {}),
            "silent pass": ("PASS", {"reason": ""} | world.what_a_pass_needs()),
            "revise": ("REVISE", {}),
            "reopen": ("REOPEN", {"criteria": _pick(world.ledger.criteria, pick)}),
            "reject": ("REOPEN", {"reject_evidence": _pick(world.ledger.evidence, pick)}),
        }[kind]
        world.review(name, decision, age, **lists)

    @upset(at=among("a verdict", "the owner's turn", 1), age=among(1, 2), decision=among("PASS", "REVISE"))
    def a_reviewer_decides_on_an_old_digest(self, at, age, decision):
        self.world.go_to(at)
        self.world.review("rita", decision, age, **self.world.what_a_pass_needs())

    @upset(
        at=among("a verdict", "the owner's turn", "the owner's turn", 0),
        name=among("omar", "omar", "pat", "rita"),
        age=AGES,
        decision=among("accept", "hold", "hold", "send_back", "reject"),
    )
    def someone_decides_on_acceptance(self, at, name, age, decision):
        self.world.go_to(at)
        self.world.decide(name, decision, age)

    @upset(name=among("mixed", "mixed", "bot"))
    def an_agent_tries_to_review_and_accept(self, name):
        self.review_and_decide(name, "accept")
        self.edit_goal(name, "reword")

    def review_and_decide(self, name, decision):
        self.world.go_to("a verdict")
        self.world.review(name, "PASS", **self.world.what_a_pass_needs())
        self.world.go_to("the owner's turn")
        self.world.decide(name, decision)

    @upset(first=among("hold", "send_back"), second=among("accept", "reject"))
    def two_owners_decide_on_the_same_digest(self, first, second):
        self.world.go_to("the owner's turn")
        seen = self.world.digest()
        self.world.decide("omar", first)
        self.world.ask("olga", "acceptance", digest=seen, decision=second, reason="I have seen it.")

    @upset(
        at=MOMENTS,
        name=among("alice", "alice", "pat"),
        age=AGES,
        edit=among("high", "add", "add", "reword", "drop", "low"),
        pick=PICKS,
    )
    def someone_edits_the_goal(self, at, name, age, edit, pick):
        self.world.go_to(at)
        self.edit_goal(name, edit, pick, age)

    def edit_goal(self, name, edit, pick=0, age=0):
        goal, criteria = self.world.ledger.goal, self.world.ledger.criteria
        for key in _pick([key for key in self.CRITERIA if (key in criteria) != (edit == "add")], pick):
            if edit == "drop":
                del criteria[key]
            elif edit in ("add", "reword"):
                criteria[key] = work.criterion(key, self.world.run["goal"]["revision"] + 1)
        risk = edit if edit in ("high", "low") else goal["risk"]
        goal = goal | {"risk": risk, "criteria": list(criteria.values())}
        self.world.ask(name, "goal", digest=self.world.digest(age), goal=goal)

    @upset(decision=among("hold", "send_back"))
    def one_person_plays_two_parts(self, decision):
        self.review_and_decide("pat", decision)

    @upset(route=among("verdicts", "acceptance", "goal", "cancel", "resume"), age=AGES, withdraws=among(1, 0))
    def someone_comes_after_the_end(self, route, age, withdraws):
        world = self.world
        world.go_to("the end")
        for _ in range(1 + withdraws):
            if route == "verdicts":
                world.review("rita", "REVISE", age)
            elif route == "acceptance":
                world.decide("omar", "reject", age)
            elif route == "goal":
                self.edit_goal("alice", "reword", age=age)
            else:
                world.ask("rita", route)
            if withdraws:
                world.ask("omar", "withdrawal", digest=world.digest(age), reason="It was a mistake.")

    @upset(at=among("a thought", 0, 3, "the owner's turn"), route=among("cancel", "pause", "pause", "resume"))
    def someone_stops_or_resumes_it(self, at, route):
        self.world.go_to(at)
        self.world.ask("omar", route)

    @upset(author=among("bot", "mixed"))
    def an_agent_writes_its_own_goal(self, author):
        self.start(author, "low")
        self.world.go_to("a verdict")


RESULTS = among("succeeded", "succeeded", "succeeded", None, "failed", "unknown", "old", "second_fails")
SUBMISSIONS = st.fixed_dictionaries(
    {
        "results": st.fixed_dictionaries(dict.fromkeys(("suite", "lint", "cause"), RESULTS)),
        "is_right": among(True, True, True, False),
        "is_fresh": st.booleans(),
        "has_notes": among(False, False, True),
    }
)


class OutsideRun(AnyRun):
    CRITERIA = work.OUTSIDE_CRITERIA

    def new_world(self, author, risk, keys):
        return World(self.stage, author, risk, keys, self.draw(SUBMISSIONS, "submission"))

    def find_work(self):
        if self.world.is_at("a verdict"):
            self.world.submit_sound_work()

    @upset(at=among("the owner's turn", "a verdict", "a thought"), version=among("v2", "v3", "v1"))
    def the_artifact_changes_with_no_new_evidence(self, at, version):
        self.world.go_to(at)
        self.world.submit(version=version, results={})
        self.world.go_to("a verdict")

    @upset(version=among("v4", None), result=among(None, "failed"))
    def the_work_changes_under_a_waiver(self, version, result):
        world = self.world
        world.submit(version="v3", results={}, is_right=False)
        world.review("rita", "PASS", **world.what_a_pass_needs())
        world.submit(version=version, results=dict.fromkeys(("suite", "lint", "cause"), result))

    @upset(result=among("unknown", "pending", "unverifiable", "failed"))
    def a_check_does_not_pass(self, result):
        self.world.submit(results=dict.fromkeys(("suite", "lint"), result))
        self.world.go_to("a verdict")

    @upset(at=MOMENTS, name=among("bot", "mixed"), version=among(None, "v2", "v1"), submission=SUBMISSIONS)
    def the_agent_submits(self, at, name, version, submission):
        self.world.go_to(at)
        self.world.submit(name, version, **submission)


class OwnRun(AnyRun):
    CRITERIA = work.OWN_CRITERIA

    def new_world(self, author, risk, keys):
        return World(self.stage, author, risk, keys[:2])

    def find_work(self):
        if self.world.is_at("a verdict"):
            self.world.review("rita", "REVISE")

    @upset(fault=among(*model.FAULTS_AT_WORK), moves=among(6, 2, 12))
    def the_model_goes_wrong(self, fault, moves):
        self.line_up(*fault)
        self.ask_for("ticket")
        self.world.go_to(moves)

    @upset(
        key=among("ticket", "closure", "label"), then=among("truth", "repeat", "resume", "ask again", "wait")
    )
    def a_worker_dies_before_it_records_a_write(self, key, then):
        self.ask_for(key)
        self.world.go_to("a write sent")
        self.world.crew.kill_worker()
        self.settle_the_doubt(then)

    @upset(
        key=among("ticket", "closure", "label"),
        at=among("a write about to be sent", "a write sent"),
        by=among("worker", "worker", "edit", "verdict", "pause", "cancel"),
        then=among("truth", "repeat", "resume"),
    )
    def a_worker_is_overtaken_around_a_write(self, key, at, by, then):
        self.ask_for(key)
        self.world.go_to(at)
        if by == "worker":
            self.freeze(wakes=1)
        else:
            self.overtake(by)
        self.settle_the_doubt(then)

    @upset(fault=among("loses_the_reply", "refuses"), times=among(1, 3))
    def an_idempotent_write_fails(self, fault, times):
        self.fail_writes("label", ["loses_the_reply", *[fault] * (times - 1)], "repeat")

    @upset(
        key=among("ticket", "closure"),
        fault=among("loses_the_reply", "loses_the_reply", "refuses"),
        then=among("ask again", "truth", "repeat", "resume"),
    )
    def a_write_fails(self, key, fault, then):
        self.fail_writes(key, [fault], then)

    def fail_writes(self, key, faults, then):
        self.ask_for(key)
        self.stage.tracker.faults += faults
        self.world.go_to("a write sent")
        self.settle_the_doubt(then)

    @upset(name=among("rita", "rita", "rita", "mixed"), decision=among("edit", "edit", "deny", "approve"))
    def someone_decides_on_a_write(self, name, decision):
        self.ask_for("closure")
        if self.world.go_to("an approval"):
            self.world.approve(name, decision)
            self.world.go_to(4)

    def settle_the_doubt(self, then):
        world = self.world
        world.go_to("a halt in the work")  # Through every wait, after which a write might be sent again.
        if not world.is_at("a doubt") or then == "wait":
            return
        if then in ("truth", "repeat"):
            world.resolve("repeat" if then == "repeat" else None)
            return
        if then == "ask again":
            self.line_up("executor", "repeats_a_write")
        world.ask("rita", "resume")
        world.go_to("an approval")

    def ask_for(self, key):
        """Make it the goal's only criterion or, if it is one already, have it seen to again."""
        world = self.world
        if key not in world.ledger.criteria:
            goal = world.ledger.goal | {"criteria": [work.criterion(key)]}
            world.ask("alice", "goal", digest=world.digest(), goal=goal)
        if world.watch.status not in ("queued", "planning") or oracle.states(world.run)[key] != "missing":
            world.go_to(0 if world.run["can_answer"] else "a thought on the verdict")
            world.review("rita", "REOPEN", criteria=[key])
