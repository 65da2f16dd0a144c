"""A person adds a schedule and an incoming webhook to a playbook."""

import httpx2
from playwright.sync_api import expect

from tests.support.triggers import github


def test_a_schedule_is_previewed_and_a_webhooks_failure_is_seen(installation, page, sign_up, shoot):
    installation.serve()
    sign_up()
    installation.shell("from tests.support import triggers; triggers.weekly(project)")
    playbook = f"{installation.address}/projects/default/playbooks/weekly/"

    def look(name):
        for width, scheme in ((360, "dark"), (1440, "light")):
            page.set_viewport_size({"width": width, "height": 900})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            shoot(f"trigger-{name}-{scheme}", full_page=True)

    page.goto(f"{playbook}schedules/new/")
    page.get_by_label("Name").fill("Mornings " + "Unbroken" * 6)
    page.get_by_label("Cron expression").fill("0 25 * * *")
    expect(page.locator("#preview")).to_contain_text("“25” is not a valid hour.")
    page.get_by_label("Cron expression").fill("30 8 * * MON")
    page.get_by_label("Time zone").fill("Asia/Tokyo")
    expect(page.locator("#preview")).to_contain_text("Asia/Tokyo")
    expect(page.locator("#preview li").first).to_contain_text("08:30")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#errors")).to_contain_text("Topic: This is needed.")
    look("schedule-form")
    page.get_by_label("Topic").fill("Sales")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Run now").click()
    expect(page.locator("#trigger")).to_contain_text("by hand")
    look("run")
    page.locator("#trigger a").click()
    expect(page.locator(".firing")).to_contain_text("Started a run")
    look("schedule")

    page.goto(f"{playbook}incoming-webhooks/new/")
    page.get_by_label("Name").fill("New issues")
    page.get_by_label("Signed as").select_option("github")
    page.get_by_label("Topic").fill("issue.title")
    page.get_by_label("Only when this path").fill("action")
    page.get_by_label("Has this value").fill("opened")
    look("webhook-form")
    page.get_by_role("button", name="Save").click()
    address, secret = (page.locator(f"#{name}").inner_text() for name in ("address", "secret"))
    for body in (b'{"action": "closed"}', b'{"action": "opened"}'):
        httpx2.post(
            address, content=body, headers=github(secret, body, "72d3162e-cc78-11e3-81ab-4c9367dc0958")
        )
    page.goto(installation.address)
    look("queue")
    page.locator("#failed-triggers a").click()
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Rotate").click()
    expect(page.locator("#secret")).not_to_have_text(secret)
    expect(page.locator(".firing")).to_have_count(2)
    look("webhook")
