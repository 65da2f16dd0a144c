"""Opt-in: a run on real files with a real model. docs/development.md says how to run it."""

import base64
import os
import re

import pytest

from tests.support.processes import ROOT
from tests.support.work import laptops

ADDRESS = os.environ.get("HOLDGATE_TEST_MODEL_URL")
NAMES = os.environ.get("HOLDGATE_TEST_MODELS", "").split(",")


@pytest.mark.skipif(
    not ADDRESS, reason="set HOLDGATE_TEST_MODEL_URL and HOLDGATE_TEST_MODELS to use a real model"
)
@pytest.mark.parametrize("name", NAMES)
def test_a_real_model_brings_a_cited_conclusion_to_a_reviewer(installation, name):
    installation.use_model(ADDRESS, name)
    installation.env["OPENAI_API_KEY"] = os.environ.get("HOLDGATE_TEST_MODEL_KEY", "")
    installation.serve()
    api = installation.api("rita", "reviewer")
    files = sorted((ROOT / "tests/samples").glob("*.md"))
    sources = [{"name": file.name, "base64": base64.b64encode(file.read_bytes()).decode()} for file in files]
    goal = laptops() | {"title": "Compare the Aster and Birch laptops"}

    run = api.settled(api.post("/runs", {"goal": goal, "sources": sources}, expect=201), seconds=1800)
    while run["status"] == "needs_input":
        run = api.settled(api.post(f"/runs/{run['id']}/resume"), seconds=1800)

    for event in api.events(run):
        print(event["at"][11:19], event["actor"], event["type"], event["data"])
    print(run["conclusion"], run["status_reason"], sep="\n")
    assert run["status"] == "needs_review"
    cited = set(re.findall(r"\[(e\d+)\]", run["conclusion"]["text"]))
    assert cited & {item["key"] for item in run["evidence"]}
