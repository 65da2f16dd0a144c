"""Opt-in: a real model on real files and on a repository. docs/development.md says how to run it."""

import base64
import os
import re
import sys

import pytest

from tests.support import code
from tests.support.processes import ROOT
from tests.support.work import laptops

ADDRESS = os.environ.get("HOLDGATE_TEST_MODEL_URL")
NAMES = os.environ.get("HOLDGATE_TEST_MODELS", "").split(",")


pytestmark = pytest.mark.skipif(
    not ADDRESS, reason="set HOLDGATE_TEST_MODEL_URL and HOLDGATE_TEST_MODELS to use a real model"
)


@pytest.fixture(params=NAMES)
def api(installation, request):
    installation.use_model(ADDRESS, request.param)
    installation.env["OPENAI_API_KEY"] = os.environ.get("HOLDGATE_TEST_MODEL_KEY", "")
    installation.env["HOLDGATE_SANDBOX_PATHS"] = os.pathsep.join([sys.prefix, sys.base_prefix])
    installation.serve()
    return installation.api("rita", "reviewer")


def carry_out(api, **body):
    """Until a person must decide, with every question left unanswered. Prints what happened."""
    run = api.settled(api.post("/runs", body, expect=201), seconds=1800)
    while run["status"] == "needs_input":
        run = api.settled(api.post(f"/runs/{run['id']}/resume"), seconds=1800)
    for event in api.events(run):
        print(event["at"][11:19], event["actor"], event["type"], event["data"])
    print(run["conclusion"], run["status_reason"], sep="\n")
    return run


def test_a_real_model_brings_a_cited_conclusion_to_a_reviewer(api):
    files = sorted((ROOT / "tests/samples").glob("*.md"))
    sources = [{"name": file.name, "base64": base64.b64encode(file.read_bytes()).decode()} for file in files]
    goal = laptops() | {"title": "Compare the Aster and Birch laptops"}

    run = carry_out(api, goal=goal, sources=sources)

    assert run["status"] == "needs_review"
    cited = set(re.findall(r"\[(e\d+)\]", run["conclusion"]["text"]))
    assert cited & {item["key"] for item in run["evidence"]}


def test_whatever_a_real_model_does_to_a_repository_the_gate_tells_the_truth(api, installation):
    installation.shell(f"publish(project, rules=[{code.IN_WORKSPACE}], rounds=1, replans=1)")
    criteria = [{"key": "suite", "text": "The tests pass", "check": code.command(code.PYTEST)}]
    about = "is_expired in tokens.py returns False when now equals expires_at. It must return True. Fix it."
    goal = {"title": "Fix is_expired", "description": about, "criteria": criteria}

    run = carry_out(api, goal=goal, workspace=code.workspace())

    assert run["status"] in ("needs_review", "blocked")
    assert api.actions(run)
    assert run["criteria"][0]["state"] != "met" or run["workspace"]["changed_paths"]
