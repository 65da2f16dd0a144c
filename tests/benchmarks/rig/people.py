"""The chaos benchmark's author, reviewers and owner. They use the API, and remember what it acknowledged."""

import itertools
import threading
import time
import uuid
from collections import Counter, defaultdict

import httpx2

from tests.support.work import OUTCOME, goal

PATIENCE_SECONDS = 60


class Unanswered(Exception):
    """Nobody knows whether the request took effect."""


class Record:
    def __init__(self):
        self.runs = {}  # Titles by id.
        self.decisions = []  # Each is a run's id, the type of its event, and its reason.
        self.stops = defaultdict(set)  # The ids of runs, by why they stopped and what the reviewer did.
        self.answers, self.slowest, self.surprises = Counter(), 0, []


class Person:
    def __init__(self, cluster, record, name, role):
        self.record = record
        self._addresses = itertools.cycle(web.address for web in cluster.webs)
        headers = cluster.installation.api(name, role)._headers
        limits = httpx2.Limits(max_keepalive_connections=0)
        self._http = httpx2.Client(headers=headers, timeout=PATIENCE_SECONDS, limits=limits)

    def ask(self, path, body=None, headers=None):
        """The answer, or None if the run had moved on. The web processes are asked in turn."""
        url, began = f"{next(self._addresses)}/api/v1{path}", time.monotonic()
        try:
            response = self._http.request("GET" if body is None else "POST", url, json=body, headers=headers)
        except httpx2.TransportError as error:
            self.record.answers["none"] += 1
            raise Unanswered from error
        finally:
            self.record.slowest = max(self.record.slowest, time.monotonic() - began)
        self.record.answers[response.status_code] += 1
        if response.status_code >= 500:
            raise Unanswered
        assert response.is_success or response.status_code == 409, response.text
        return response.json() if response.is_success else None

    def insist(self, *request):
        for _ in range(1000):
            try:
                return self.ask(*request)
            except Unanswered:
                time.sleep(0.3)
        raise AssertionError("No web process came back.")

    def start(self, title):
        body = {"goal": goal(ticket=OUTCOME) | {"title": title}}
        run = self.insist("/runs", body, {"Idempotency-Key": title})
        self.record.runs[run["id"]] = title
        return run


class Decider(Person):
    """Works through its queue until `done` is set."""

    def work(self, tracker, done):
        self._tracker = tracker
        thread = threading.Thread(target=self._work, args=[done], daemon=True)
        thread.start()
        return thread

    def _work(self, done):
        while not done.wait(0.5):
            try:
                for item in self.ask("/queue")["items"]:
                    self._decide(self.ask(f"/runs/{item['id']}"), item["title"])
            except Unanswered:
                pass
            except Exception as error:
                self.record.surprises.append(repr(error))

    def _decide(self, run, title):
        raise NotImplementedError

    def _send(self, run, route, event, **body):
        reason = f"Decision {uuid.uuid4()}." if body else None
        if answer := self.ask(f"/runs/{run['id']}/{route}", body and body | {"reason": reason}):
            self.record.decisions.append((run["id"], event, reason))
        return answer


class Owner(Decider):
    def _decide(self, run, title):
        if run["status"] == "needs_acceptance":
            self._send(run, "acceptance", "acceptance.decided", digest=run["digest"], decision="accept")


class Reviewer(Decider):
    """It approves every write unseen, and looks in the tracker only when Holdgate cannot know."""

    resumes_lost_runs = True

    def _decide(self, run, title):
        action = run["waiting_action"] and f"actions/{run['waiting_action']['number']}"
        code = run["stop_reason"] and run["stop_reason"]["code"]
        if run["status"] == "needs_approval":
            self._send(run, f"{action}/approval", "action.decided", decision="approve")
        elif run["status"] == "needs_review":
            self._review(run)
        elif code == "write_unknown":
            found = self._tracker.tickets[title] > 0
            did = "found the ticket, and said so" if found else "found no ticket, and had the write repeated"
            self.record.stops[code, did].add(run["id"])
            self._send(
                run, f"{action}/resolution", "action.resolved", decision="happened" if found else "repeat"
            )
        elif code == "worker_lost" and not self.resumes_lost_runs:
            pass
        elif code:
            self.record.stops[code, "resumed it"].add(run["id"])
            self._send(run, "resume", "run.resumed")

    def _review(self, run):
        verdict = {"decision": "PASS"}
        if (state := run["criteria"][0]["state"]) != "met":
            self.record.stops[f"criterion {state}", "reopened it"].add(run["id"])
            verdict = {"decision": "REOPEN", "criteria": ["ticket"]}
        self._send(run, "verdicts", "verdict.given", digest=run["digest"], **verdict)
