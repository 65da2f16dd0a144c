import pytest

from tests.support import scene
from tests.support.scripted_mcp import ScriptedMcp


@pytest.fixture
def mcp():
    with ScriptedMcp() as server:
        yield server


@pytest.fixture
def names(project, model, mcp):
    return scene.build(project, model, mcp)
