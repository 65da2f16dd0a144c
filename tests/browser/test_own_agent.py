from playwright.sync_api import expect


def test_a_person_writes_a_goal_and_watches_their_own_agent_work(installation, page, sign_up, shoot):
    installation.serve()
    sign_up()
    page.goto(f"{installation.address}/runs/new/")
    page.get_by_label("My own agent will do it").check()
    expect(page.get_by_label("The answer to check")).to_be_hidden()
    expect(page.get_by_label("An archive")).to_be_hidden()
    shoot("own-agent-form")
    page.locator("[name=title]").fill("Fix token refresh")
    page.get_by_label("What must be true").first.fill("The cause is identified")
    page.get_by_label("Or paste a source").fill("Users are signed out after an hour.")
    page.get_by_role("button", name="Start").click()

    expect(page.locator("#mcp-address")).to_have_text(f"{installation.address}/mcp")
    log = {"key": "log", "title": "The refresh log", "text": "The expiry was read as local time."}
    installation.api("bot", "agent").post(f"/runs/{page.url.split('/')[4]}/evidence", {"evidence": [log]})
    expect(page.get_by_role("link", name="The refresh log")).to_be_visible()
    shoot("own-agent-waiting")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 900})
    shoot("own-agent-waiting-phone")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
