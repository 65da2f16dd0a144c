"""From an empty project to a busy one, and from a bar to a corrected cause."""

from playwright.sync_api import expect

from tests.support.work import OUTCOME, goal


def test_a_reviewer_goes_from_a_bar_to_its_runs_and_corrects_a_cause(installation, page, sign_up, shoot):
    def look(name):
        for width, scheme in ((360, "dark"), (1200, "light")):
            page.set_viewport_size({"width": width, "height": 1150})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            shoot(f"insights-{name}-{scheme}", full_page=name in ("causes", "outcomes"))

    installation.serve()
    sign_up()
    page.get_by_role("link", name="Insights").click()
    expect(page.locator("#empty")).to_contain_text("No run has been set back yet.")
    look("empty")

    installation.shell("from tests.support.history import seed; seed(project, 400)")
    wanted = goal(suite=OUTCOME) | {"title": "Unbroken" * 20}
    installation.api("bot", "agent").start(wanted, submission={"conclusion": "It works."})
    page.reload()
    look("causes")
    page.locator("#causes").get_by_role("link", name="Information missing").click()
    page.get_by_text("Correct the cause").first.click()
    look("setbacks")
    page.get_by_role("link", name="Unbroken").click()
    page.get_by_text("Correct the cause").click()
    page.get_by_role("button", name="Goal misunderstood").click()
    expect(page.locator("#setbacks")).to_contain_text("The suggestion was “Information missing”.")
    look("run")

    page.get_by_role("link", name="Insights").click()
    page.get_by_role("link", name="Outcomes").click()
    page.get_by_role("link", name="Model", exact=True).click()
    look("outcomes")
    page.locator("#outcomes").get_by_role("link", name="No model").click()
    expect(page.locator("#runs tbody tr")).to_have_count(50)
    look("runs")
