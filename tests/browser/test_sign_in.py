"""Single sign-on and a throttled password, under the content security policy of a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.oidc import OidcProvider
from tests.support.processes import PASSWORD

LABEL = "Sign in with Corp ID"


@pytest.fixture
def provider(installation):
    with OidcProvider() as server:
        installation.env |= server.env | {"HOLDGATE_OIDC_LABEL": LABEL, "HOLDGATE_SIGN_IN_ATTEMPTS": "1"}
        yield server


@pytest.fixture
def other_hosts(provider):
    return (provider.issuer,)


def test_people_connect_join_and_sign_in_through_a_provider(installation, provider, page, sign_up, shoot):
    def press(*names):
        for name in names:
            page.get_by_role("button", name=name, exact=True).click()

    installation.serve()
    sign_up()
    provider.claims = {"sub": "u-0", "email": "maya@corp.example"}
    page.get_by_role("link", name="maya").click()
    page.get_by_role("link", name="Connect your account").click()
    page.get_by_label("Password").fill(PASSWORD)
    shoot("oidc-connect")
    press("Connect", "Allow")
    expect(page.get_by_text("Connected to maya@corp.example.")).to_be_visible()
    shoot("oidc-account")

    page.goto(f"{installation.address}/projects/default/people/")
    page.locator("#add-member").get_by_label("Name").fill("rita")
    page.locator("#add-member").get_by_label("Reviewer").check()
    press("Add")
    link = page.locator("#issued code").inner_text()
    press("Sign out")

    provider.claims = {"sub": "u-1", "preferred_username": "rita@corp.example"}
    page.set_viewport_size({"width": 360, "height": 740})
    press(LABEL, "Allow")
    expect(page.get_by_role("alert")).to_contain_text("No account is connected to “rita@corp.example”")
    shoot("oidc-unknown")
    page.goto(link)
    shoot("oidc-welcome")
    press(LABEL, "Deny")
    expect(page.get_by_role("alert")).to_contain_text("access_denied: Not assigned.")
    page.goto(link)
    press(LABEL, "Allow")
    expect(page.get_by_role("link", name="rita")).to_be_visible()
    press("Sign out")

    page.goto(f"{installation.address}/runs/")
    for said in ("correct username and password", "Too many wrong passwords"):
        page.get_by_label("Name").fill("rita")
        page.get_by_label("Password").fill("a guess")
        press("Sign in")
        expect(page.get_by_role("alert")).to_contain_text(said)
    shoot("sign-in-throttled")
    press(LABEL, "Allow")
    expect(page).to_have_url(f"{installation.address}/runs/")
