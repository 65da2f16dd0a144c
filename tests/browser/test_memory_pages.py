"""An admin uploads a skill; a reviewer makes a lesson of a verdict, and approves an agent's."""

from playwright.sync_api import expect

from tests.support.model_server import call
from tests.support.skills import skill_file, zip_of
from tests.support.team import one_step, playing
from tests.support.work import SOURCES, laptops


def test_a_skill_and_lessons_go_from_the_pages_into_a_run(installation, model_server, page, sign_up, shoot):
    installation.use_model(model_server.url)
    installation.serve()
    sign_up()
    installation.shell("from tests.support.team import define; define(project, 'buyer', skills=['laptops'])")
    tip = call("propose_lesson", lesson="Search for both products at once.", reason="It saved a call.")
    moves = [call("load_skill", skill="laptops"), tip, call("search_sources", query="costs battery")]
    model_server.script("planner", one_step)
    model_server.script("executor", playing({"buyer": moves}))
    bot = installation.api("bot", "agent")

    def look(name):
        for width, scheme in ((360, "dark"), (1440, "light")):
            page.set_viewport_size({"width": width, "height": 900})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            shoot(f"memory-{name}-{scheme}", full_page=True)

    page.goto(f"{installation.address}/projects/default/skills/")
    packed = zip_of({"SKILL.md": skill_file(more="allowed-tools: shell\n"), "scripts/rank.py": "pass"})
    page.get_by_label("A SKILL.md").set_input_files(
        {"name": "a.zip", "mimeType": "application/zip", "buffer": packed}
    )
    page.get_by_role("button", name="Add skill").click()
    expect(page.locator("#skill")).to_contain_text("Its allowed-tools grants nothing.")
    look("skill")
    page.get_by_role("link", name="Skills").click()
    look("skills")

    first = bot.start(laptops(), agent="buyer", sources=SOURCES)
    installation.api("rita", "reviewer").verdict(first, "PASS", "Name the currency of every price.")
    page.goto(f"{installation.address}/runs/{first['id']}/")
    page.locator("#verdict-panel").get_by_role("link", name="Make it a lesson").click()
    expect(page.get_by_label("Lesson", exact=True)).to_have_value("Name the currency of every price.")
    look("teach")
    page.get_by_role("button", name="Save the lesson").click()

    page.get_by_role("link", name="Your turn").click()
    page.get_by_role("link", name="Open the lessons").click()
    look("lessons")
    page.get_by_role("link", name="Decide").click()
    page.get_by_label("Who is told").select_option("")
    look("proposal")
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#lessons .tag.good")).to_have_count(2)

    second = bot.start(laptops(), agent="buyer", sources=SOURCES)
    installation.api("rita", "reviewer").verdict(second, "PASS", "Round the hours.")
    page.goto(f"{installation.address}/runs/{second['id']}/")
    for words in ("Name the currency", "Search for both", "laptops"):
        expect(page.locator("#memory-panel")).to_contain_text(words)
    look("run")
