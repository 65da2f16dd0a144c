import socket
from functools import partial

import pytest

from agents.tools.fetch import addresses
from tests.support.receivers import Receiver, join_senders
from tests.support.web_server import WebServer


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    asked = []

    def resolve(host):
        asked.append(host)
        if host == "hooks.test":
            return ["127.0.0.1"]
        raise socket.gaierror(socket.EAI_NONAME, "No answer")

    monkeypatch.setattr(addresses, "resolve", resolve)
    return asked


@pytest.fixture
def server(project, settings):
    settings.WEBHOOK_PRIVATE_HOSTS = ["127.0.0.1"]
    with WebServer() as running:
        yield running
    join_senders()


@pytest.fixture
def add(server, admin):
    return partial(Receiver, server, admin)
