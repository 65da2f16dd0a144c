"""Real sockets against a real server."""

import json
import re

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support.processes import join, submit_form
from tests.support.work import example


def test_a_socket_checks_what_its_page_does_and_carries_only_hints(installation):
    installation.serve()
    admin = join(installation.first_link(), "maya")
    bot = installation.api("bot", "agent")
    run = bot.start(**example(5))
    path, people = f"/ws/runs/{run['id']}/", f"{installation.address}/projects/default/people/"
    added = submit_form(admin, people, do="add", name="abe", roles="auditor")
    auditor = join(re.search(r"http\S+/welcome/[\w-]+/", added.text)[0], "abe")

    with installation.socket(auditor, path) as socket:
        assert json.loads(socket.recv(30)) == {"changed": True}
        submit_form(admin, people, do="save", name="abe")
        bot.submit(run, conclusion="Again.")
        with pytest.raises(ConnectionClosed, match="4403"):
            socket.recv(30)

    refused = [
        (None, path, None),
        (auditor, path, None),
        (admin, path, "http://other.invalid"),
        (admin, "/ws/x", None),
    ]
    for session, where, origin in refused:
        with pytest.raises(InvalidStatus, match="403"), installation.socket(session, where, origin):
            pass

    with installation.socket(admin, "/ws/runs/") as socket:
        socket.recv(30)
        bot.submit(run, conclusion="Once more.")
        assert json.loads(socket.recv(30)) == {"changed": True}
