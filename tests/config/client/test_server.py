"""Outages, and answers that are not Holdgate's."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

from agents.models import Run
from config.client import server as client
from tests.support.processes import ROOT
from tests.support.web_server import Page, WebServer, as_json, self_signed

ASK = ("accepted", "--artifact", "a1", "--goal", "goal.yaml")


def test_whatever_is_not_holdgates_answer_fails_closed(holdgate, submit, front, reviewer, owner):
    run = owner.decide(reviewer.verdict(submit().run, "PASS"))
    commands = [ASK, ("wait", run["id"]), ("submit", "--goal", "goal.yaml", "--conclusion", "Done.")]
    assert [holdgate(*command).code for command in commands[:2]] == [0, 0]
    pages = [
        Page(b"<html>Sign in</html>", 200, {"Content-Type": "text/html"}),
        Page(json.dumps(run).encode()[:-9]),
        Page(b"", 204),
        Page(b"", 307, {"Location": f"{front.url}/elsewhere"}),
        Page(b"Bad gateway", 502),
        as_json({"accepted": True}),
        as_json(run | {"accepted": "yes"}),
        as_json(run | {"status": "held"}),
        as_json([]),
    ]
    for page in pages:
        front.meddle = lambda request, page=page: page
        for command in commands:
            done = holdgate(*command, "--retry", "0", "--json")
            assert (done.code, done.json["outcome"]) == (1, "error"), page
    assert "/elsewhere" not in [request.path for request in front.requests]

    front.meddle = lambda request: None
    yes = front.relay(front.posts[1])
    front.meddle = lambda request: yes
    assert holdgate(*ASK).code == 0
    assert holdgate("accepted", "--artifact", "a2", "--goal", "goal.yaml").code == 1


def test_a_lost_answer_doubles_no_run_and_a_wait_rides_out_an_outage(submit, front):
    def lose_each_first_answer(request):
        if [seen.path for seen in front.requests].count(request.path) == 1:
            front.relay(request)
            return Page(b"{", 200, {"Content-Length": 99}) if request.command == "POST" else Page(status=503)
        return None

    front.meddle = lose_each_first_answer
    done = submit()
    assert (done.code, done.run["status"]) == (5, "needs_review")
    assert (len(front.posts), Run.objects.count()) == (2, 1)


def test_an_outage_that_lasts_is_an_error_rather_than_pending(holdgate, submit, front):
    run = submit().run
    front.meddle = lambda request: "/events" in request.path and Page(status=503)
    done = holdgate("wait", run["id"], "--until", "accepted", "--retry", "0.05", "--markdown")
    assert (done.code, "answered 503" in done.out) == (1, True)


def test_a_token_over_its_rate_waits_as_long_as_it_is_told(
    holdgate, submit, settings, fresh_counts, monkeypatch
):
    run, waits = submit().run, []
    settings.TOKEN_REQUESTS_PER_MINUTE = 1
    assert holdgate("wait", run["id"]).code == 5
    assert "rate_limited" in holdgate("wait", run["id"], "--retry", "0", "--json").out

    def pass_the_time(seconds):
        waits.append(seconds)
        settings.TOKEN_REQUESTS_PER_MINUTE = 0

    monkeypatch.setattr(client, "time", SimpleNamespace(monotonic=time.monotonic, sleep=pass_the_time))
    done = holdgate("wait", run["id"])
    assert (done.code, "too many requests" in done.err, len(waits)) == (5, True, 1)
    assert client.LONGEST_PAUSE_SECONDS < waits[0] <= 60


def test_an_untrusted_certificate_is_not_tried_again(holdgate, tmp_path):
    with WebServer(self_signed("localhost", tmp_path / "own.pem")) as server:
        done = holdgate(*ASK, "--url", f"https://127.0.0.1:{server.port}")
    assert (done.code, "is not trusted" in done.err, "again" in done.err) == (1, True, False)


def test_a_wrong_token_or_address_is_named_but_not_shown_and_runs_nothing(submit, front, token, monkeypatch):
    mistakes = [
        ("", front.url, "HOLDGATE_TOKEN is empty"),
        ("secret\nword", front.url, "HOLDGATE_TOKEN is not a token"),
        (f"hg_{'secret' * 7}", front.url, "wrong, expired or revoked"),
        (token, "secret", "Give the server's address"),
        (token, front.url.replace("//", "//me:secret@"), "cannot hold a password"),
    ]
    for given, url, cause in mistakes:
        monkeypatch.setenv("HOLDGATE_TOKEN", given)
        done = submit("--url", url, command="touch ran")
        assert (done.code, cause in done.err, "secret" in done.out + done.err) == (1, True, False)
    assert not Path("ran").exists()


def test_a_reader_that_leaves_early_changes_no_exit_code(holdgate):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, ROOT / "manage.py", *ASK]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (9, b"")
