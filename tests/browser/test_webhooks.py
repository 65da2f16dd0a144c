"""An admin adds a webhook, and reads its log."""

from playwright.sync_api import expect

from tests.support.queues import for_review
from tests.support.waiting import wait_for
from tests.support.web_server import Page, WebServer


def test_an_admin_adds_a_webhook_and_sends_an_event_again(installation, page, sign_up, shoot):
    installation.env["HOLDGATE_WEBHOOK_PRIVATE_HOSTS"] = "127.0.0.1"
    installation.serve()
    sign_up()

    def look(name):
        for width, scheme in ((360, "dark"), (1440, "light")):
            page.set_viewport_size({"width": width, "height": 900})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            shoot(f"webhook-{name}-{scheme}", full_page=True)

    with WebServer() as site:
        site.pages["/in"] = Page(b"ok")
        page.goto(f"{installation.address}/projects/default/webhooks/")
        page.get_by_role("link", name="Add a webhook").click()
        page.get_by_label("Name").fill("Deploys")
        page.get_by_label("Address").fill(f"http://127.0.0.1:{site.port}/in")
        look("form")
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#secret")).to_contain_text("whsec_")
        page.get_by_role("button", name="Send a test").click()
        expect(page.locator("#messages")).to_contain_text("The test was delivered.")

        site.pages["/in"] = Page(b"Unavailable" * 40, 503)
        for_review(installation.api("bot", "agent"), "Reconcile the quarterly supplier ledger")
        wait_for(lambda: page.reload() and page.get_by_text("Will retry").count())
        page.once("dialog", lambda question: question.accept())
        page.get_by_role("button", name="Rotate").click()
        expect(page.get_by_text("The earlier one also signs until")).to_be_visible()
        page.locator(".delivery summary").first.click()
        look("log")

        site.pages["/in"] = Page(b"ok")
        page.get_by_role("button", name="Send again").click()
        expect(page.locator("#messages")).to_contain_text("1 event is being sent again.")
        wait_for(lambda: page.reload() and page.locator(".delivery .tag.good").count() == 2)
        page.get_by_role("link", name="Webhooks").click()
        expect(page.get_by_role("link", name="Deploys")).to_be_visible()
        look("list")
