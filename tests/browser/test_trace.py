"""The trace in a real browser."""

import json

from playwright.sync_api import expect

from tests.support.code import DONE, plan
from tests.support.model_server import Raw, call, calls, with_fields
from tests.support.work import SOURCES, laptops

LONG = "Choose a laptop for the field team, " + "whose name is unbroken_" * 2 + "x" * 70


def test_a_run_is_followed_live_and_then_taken_apart(installation, model_server, page, sign_up, shoot):
    review = ("Read the review", "battery", {"assumptions": ["The review gives battery life"]})
    sheets = ("Read the review or the data sheets", "battery", {"assumptions": ["The sheets are current"]})
    first = plan(("Look up the prices", "price"), review, ("Ask a shop " + "y" * 90, "battery"))
    model_server.script("planner", Raw(502, "Bad gateway"), "Here is my plan.", first, plan(sheets))
    costs, battery = (call("search_sources", query=word) for word in ("costs", "battery"))
    broken = call("report_broken_assumption", assumption=review[2]["assumptions"][0], why="There is none.")
    both = calls(call("read_source", name="review.md"), call("fetch", url="https://shop.example/"))
    thought = with_fields(DONE, reasoning_content="Both prices are there.")
    model_server.script("executor", costs, thought, both, broken, battery, DONE)
    installation.use_model(model_server.url)
    installation.serve()
    sign_up()
    installation.shell(f"publish(project, rules={[{'decision': 'ask', 'tool': ['read_source']}]})")
    rita = installation.api("rita", "reviewer")
    run = rita.start(laptops() | {"title": LONG, "description": "Two are on offer."}, sources=SOURCES)

    def look(name):
        shoot(name, full_page=True)
        page.set_viewport_size({"width": 360, "height": 740})
        page.emulate_media(color_scheme="dark")
        shoot(f"{name}-narrow", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.set_viewport_size({"width": 1440, "height": 900})
        page.emulate_media(color_scheme="light")

    page.goto(run["url"])
    shoot("trace-link", full_page=True)
    page.get_by_role("link", name="Open the trace").click()
    expect(page.locator("#action-2")).to_contain_text("Needs approval")
    expect(page.locator("#connection")).to_contain_text("Live")
    rita.verdict(rita.approve(run, reason="Only the review."), "PASS")
    expect(page.locator("#status")).to_contain_text("Needs acceptance")
    expect(page.locator("#action-2")).to_contain_text("rita approved action 2")
    expect(page.locator("#chain")).to_contain_text("verifies")
    morphed = page.locator("#timeline").inner_text()
    page.reload()
    expect(page.locator("#timeline")).to_have_text(morphed, use_inner_text=True)
    look("trace")

    page.get_by_role("link", name="Model call 3", exact=True).click()
    shoot("trace-repair", full_page=True)
    page.get_by_role("link", name="Next").click()
    page.get_by_role("link", name="Next").click()
    page.get_by_text("Its reasoning").click()
    page.get_by_text("tools on offer").click()
    look("trace-call")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the raw request").click()
    assert json.loads(download.value.path().read_text()) == model_server.requests[4].body

    page.get_by_role("link", name="← Trace").click()
    page.get_by_role("link", name="Compare plans").click()
    expect(page.locator(".reworded")).to_contain_text("Now assumes: The sheets are current")
    look("trace-plans")

    page.get_by_role("link", name="← Trace").click()
    page.get_by_role("link", name="Verdicts 2").click()
    page.locator(".moment").first.locator(".seq").last.click()
    expect(page.locator("#status")).to_contain_text("Needs review")
    expect(page.locator("#past-plan .done")).to_have_count(2)
    look("trace-past")
    page.get_by_role("link", name="Previous").click()
    expect(page.locator("#status")).to_contain_text("Evaluating")
    page.goto(f"{run['url']}at/1/")
    shoot("trace-past-empty")
