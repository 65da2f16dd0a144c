"""A fixed plan, its children and a grant, followed live in a real browser."""

import os
import sys

from playwright.sync_api import expect

from tests.support.code import FIX, IN_WORKSPACE, command, workspace
from tests.support.model_server import call, conclusion, evaluation
from tests.support.processes import program
from tests.support.team import ANYONE, agent_in, delegating, one_step, playing, step, step_in
from tests.support.work import SOURCES, goal

NOTES, FIXING = "为现场团队撰写发布说明并核对每一项变更", "Fix the expiry " + "check_" * 12
ASK_FOR_IT = call(
    "request_grant", tool="edit_file", reason="To fix tokens.py.", why_not_delegate="Only I know the cause."
)
PARTS = {
    "Write the requirements": [call("finish_step", summary="Expiry counts from its very moment.")],
    NOTES: [delegating("release", "The price is found", title="Look up the price")],
    "release": [call("ask_person", question="Which shop?"), call("read_source", name="birch.md")],
    FIXING: lambda request: [ASK_FOR_IT, FIX] if "done again" in request.prompt else [],
}
PLAN = [
    step("requirements", "fix", "notes", "approval", title="Write the requirements"),
    step("fix", "tests", title=FIXING, agent="engineer"),
    step("notes", "approval", title=NOTES, agent="engineer", back=("notes", 1)),
    step("tests", "approval", title="Run the tests", kind="check", criteria=["fixed"], back=("fix", 2)),
    step("approval", title="Approve", kind="approval", instructions="Ship it?", back=("requirements", 1)),
]


def whose(request):
    return "release" if agent_in(request) == "release" else step_in(request)


def test_a_plan_is_followed_through_a_question_a_grant_and_an_approval(
    installation, model_server, page, sign_up, shoot
):
    model_server.script("planner", one_step)
    model_server.script("executor", playing(PARTS, whose))
    model_server.script("writer", conclusion("I could not find more to say."))
    model_server.script("evaluator", evaluation("PASS"))
    program("bwrap")
    installation.use_model(model_server.url)
    installation.env["HOLDGATE_SANDBOX_PATHS"] = os.pathsep.join([sys.prefix, sys.base_prefix])
    installation.serve()
    sign_up()
    installation.shell(
        "from tests.support.team import define; define(project, 'engineer', tools=['read_*']); "
        f"define(project, 'release'); publish(project, rules=[{IN_WORKSPACE}], team={ANYONE}, rounds=0)"
    )
    rita = installation.api("rita", "reviewer")
    wanted = goal(fixed=command()) | {"title": "Release 1.2"}
    sent = {"goal": wanted, "sources": SOURCES, "workspace": workspace(), "plan": {"steps": PLAN}}
    run = rita.post("/runs", sent, expect=201)

    def look(name):
        shoot(name, full_page=True)
        page.set_viewport_size({"width": 360, "height": 740})
        page.emulate_media(color_scheme="dark")
        shoot(f"{name}-narrow", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.set_viewport_size({"width": 1440, "height": 900})
        page.emulate_media(color_scheme="light")

    def box(key):
        return page.locator(f"[data-plan-step={key}]")

    page.goto(run["url"])
    expect(box("notes")).to_contain_text("Waits for a person")
    expect(box("fix")).to_contain_text("Waits for a person")
    look("team-plan")
    page.get_by_role("link", name="Your turn").click()
    expect(page.get_by_text("Part of “Release 1.2”")).to_be_visible()
    shoot("team-queue")

    page.goto(run["url"])
    box("fix").click()
    expect(page.get_by_text("engineer asks to borrow the tool")).to_be_visible()
    look("team-grant")
    rita.approve(rita.reload({"id": page.url.split("/")[-2]}))
    page.locator("#lineage a").click()
    expect(box("tests")).to_contain_text("Passed")
    [asking] = rita.get("/queue")["items"]
    rita.act(asking, "answer", {"text": "Any."})
    expect(box("approval")).to_contain_text("Waits for a person")
    expect(box("approval")).to_be_visible()
    morphed = page.locator("#graph-panel").text_content()
    page.reload()
    expect(page.locator("#graph-panel")).to_have_text(morphed)
    look("team-approval")

    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#status")).to_contain_text("Needs review")
    shoot("team-review", full_page=True)
    page.get_by_role("link", name="Open the trace").click()
    shoot("team-trace", full_page=True)
    page.goto(asking["url"])
    shoot("team-delegate", full_page=True)

    branches = [f"b{n}" for n in range(12)]
    chain = [step(f"c{n}", f"c{n + 1}", back=(f"c{max(n - 3, 0)}", 2)) for n in range(36)]
    wide = [step("first", *branches, kind="approval"), *(step(key, "c0") for key in branches)]
    large = rita.start(wanted, plan={"steps": [*wide, *chain, step("c36")]})
    page.goto(large["url"])
    expect(page.locator("[data-plan-step]")).to_have_count(50)
    look("team-large")
    page.set_viewport_size({"width": 360, "height": 1400})
    page.reload()
    expect(box("first")).to_be_in_viewport()
