"""From a run to a comparison that survives a kill, then side by side, then a fork."""

from playwright.sync_api import expect

from tests.support.comparisons import SETS
from tests.support.model_server import PRICES, conclusion
from tests.support.waiting import wait_for
from tests.support.work import SOURCES, laptops

LONG = "Choose a laptop for the field team, " + "Unbroken" * 12


def test_a_comparison_is_started_watched_through_a_kill_and_followed_to_a_fork(
    installation, model_server, page, sign_up, shoot
):
    def look(name):
        for width, scheme in ((360, "dark"), (1280, "light")):
            page.set_viewport_size({"width": width, "height": 900})
            page.emulate_media(color_scheme=scheme)
            shoot(f"{name}-{width}", full_page=True)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, name

    installation.use_model(model_server.url)
    server = installation.serve()
    sign_up()
    api = installation.api("rita", "reviewer")
    runs = [api.start(laptops() | {"title": title}, sources=SOURCES) for title in ("Pick a laptop", LONG)]
    page.goto(f"{installation.address}/projects/default/insights/comparisons/")
    look("comparisons-empty")
    page.goto(runs[0]["url"])
    page.get_by_role("link", name="Save as a task").click()
    page.get_by_label("Name of a new set").fill("Laptops")
    page.get_by_role("button", name="Create the set").click()
    page.get_by_role("checkbox", name=LONG).check()
    page.get_by_role("button", name="Add the ticked ones").click()
    page.get_by_label("Instructions").last.fill("Speak only of prices.")
    look("task-set")
    assert api.get(SETS)["items"][0]["size"] == 2

    model_server.script("writer", model_server.held)
    page.get_by_role("button", name="Start the comparison").click()
    expect(page.locator("#comparison-status")).to_contain_text("0 of 4 trials")
    wait_for(lambda: len(model_server.asked("writer")) == 4)
    look("comparison-running")
    server.kill()
    server.wait()
    model_server.script(
        "writer", lambda r: conclusion(PRICES) if "only of prices" in r.prompt else model_server.usual(r)
    )
    installation.serve()
    expect(page.locator("#comparison-status")).to_contain_text("Finished", timeout=120_000)
    expect(page.locator("#measure-success")).to_contain_text("Within noise")
    look("comparison-finished")

    page.get_by_role("link", name="Side by side").first.click()
    expect(page.locator("#conclusions mark")).to_contain_text("battery lasts")
    look("beside")
    page.locator("#goals a").first.click()
    expect(page.locator("#trial")).to_contain_text("Succeeded")
    look("trial")
    page.get_by_role("link", name="The original").click()
    page.get_by_role("link", name="Fork from a step").click()
    page.get_by_label("Step 2: Look up battery").check()
    page.get_by_label("Instruction").fill("Look at the hours.")
    look("fork-form")
    page.get_by_role("button", name="Start the fork").click()
    expect(page.locator("#status")).to_contain_text("Needs review")
    expect(page.locator("#forked-from")).to_contain_text("Look up battery")
    look("fork")
