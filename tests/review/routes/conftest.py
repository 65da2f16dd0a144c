import platform
from urllib.parse import urlsplit

import pytest

from agents import sandbox
from tests.support import scene
from tests.support.confinement import Confinement
from tests.support.scripted_mcp import ScriptedMcp
from tests.support.web_server import WebServer


@pytest.fixture
def mcp():
    with ScriptedMcp() as server:
        yield server


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_PRIVATE_HOSTS = ["127.0.0.1"]
    with WebServer() as server:
        yield server


@pytest.fixture
def confined(model, mcp, receiver, monkeypatch):
    """While it lasts, nothing can be reached or looked up but the test's own three servers."""
    # Each starts a process to find out. The model's client asks for the platform, which is then remembered.
    platform.platform()
    obstacle = sandbox.obstacle()
    monkeypatch.setattr(sandbox, "obstacle", lambda: obstacle)
    confinement = Confinement(monkeypatch, mcp.port, receiver.port, urlsplit(model.url).port)
    yield
    assert confinement.breaches == []


@pytest.fixture
def names(confined, project, model, mcp, receiver):
    return scene.build(project, model, mcp, receiver)
