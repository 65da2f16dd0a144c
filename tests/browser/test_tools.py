from playwright.sync_api import expect

from tests.support import mcp_server


def test_an_admin_registers_a_server_and_a_mistake_loses_nothing(
    installation, page, sign_up, shoot, tmp_path
):
    installation.serve()
    sign_up()
    page.goto(f"{installation.address}/projects/default/tools/")
    form = page.locator("#register")
    form.get_by_label("Name").fill("tracker")
    form.get_by_label("Reached by").select_option("stdio")
    form.get_by_label("Command", exact=True).fill("/no/such/tracker")
    form.get_by_label("Environment").fill(f"TRACKER_TOKEN={mcp_server.TOKEN}")
    form.get_by_role("button", name="Register").click()
    expect(form.get_by_role("alert")).to_contain_text("there is no command")
    shoot("tools-refused", full_page=True)

    form.get_by_label("Command", exact=True).fill(mcp_server.command(tmp_path))
    form.get_by_role("button", name="Register").click()
    export = page.get_by_role("group", name="tracker__start_export")
    page.get_by_role("group", name="tracker__export_status").get_by_label("Effect").select_option("read")
    export.get_by_label("Followed up by").select_option("export_status")
    page.get_by_role("button", name="Save tools").click()
    expect(page.get_by_text("Saved the tools of tracker.")).to_be_visible()
    expect(export.get_by_label("Followed up by")).to_have_value("export_status")

    page.locator("#allow").get_by_label("Name").fill("shop")
    page.get_by_label("URL or path").fill(str(tmp_path))
    page.get_by_role("button", name="Allow repository").click()
    expect(page.get_by_text("Allowed shop.")).to_be_visible()
    page.get_by_role("button", name="Switch off").click()
    expect(page.get_by_text("Switched off tracker.")).to_be_visible()
    page.get_by_text("Edit the connection").click()
    expect(page.get_by_text("Stored: TRACKER_TOKEN.")).to_be_visible()
    shoot("tools", full_page=True)

    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    export.get_by_text("Arguments").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    shoot("tools-narrow", full_page=True)
