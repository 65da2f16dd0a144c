import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import PASSWORD, program

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]

expect.set_options(timeout=30_000)


@pytest.fixture
def page(installation):
    """A page that fails its test on a script error or on a request to any other host."""
    path = program("chromium", "chromium-browser", "google-chrome")
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.on("pageerror", lambda error: faults.append(error))
        own = (installation.address, "data:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        yield page
        browser.close()
    assert faults == []


@pytest.fixture
def sign_up(installation, page):
    def follow_the_first_link():
        page.goto(installation.first_link())
        page.get_by_label("Name").fill("maya")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password, again").fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()
        expect(page.get_by_role("heading", name="Your turn")).to_be_visible()

    return follow_the_first_link


@pytest.fixture
def shoot(page, tmp_path):
    folder = Path(os.environ.get("HOLDGATE_TEST_SCREENSHOTS") or tmp_path)
    return lambda name, **options: page.screenshot(path=folder / f"{name}.png", **options)
