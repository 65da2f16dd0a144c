from playwright.sync_api import expect

from tests.support.receipts import passed, withdraw


def save(page, name, path):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    download.value.save_as(path)
    return path


def test_a_receipt_is_downloaded_and_verified_and_its_open_page_learns_of_a_withdrawal(
    installation, page, sign_up, shoot, tmp_path
):
    installation.serve()
    sign_up()
    bot, person = installation.api("bot", "agent"), installation.api("rita", "reviewer,owner")
    run = person.decide(passed(bot, person), reason="Good enough.")
    page.goto(run["url"])
    shoot("receipt-run", full_page=True)
    page.goto(f"{run['url']}accept/")
    shoot("receipt-owner", full_page=True)
    page.get_by_role("link", name="The signed receipt").click()
    expect(page.locator("#accepted")).to_contain_text("rita accepted this")
    shoot("receipt", full_page=True)

    keys = save(page, "Download the public keys", tmp_path / "keys.pem")
    withdraw(person, run)
    expect(page.locator("#withdrawn")).to_contain_text("It broke.")
    files = [
        save(page, name, tmp_path / name) for name in ("Download the signed receipt", "Export the whole run")
    ]
    assert [installation.run("verify", file, "--key", keys).returncode for file in files] == [0, 4]
    assert "StreamingHttpResponse must consume" not in installation.output

    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    shoot("receipt-withdrawn", full_page=True)
    page.set_viewport_size({"width": 700, "height": 900})
    page.emulate_media(media="print")
    expect(page.locator("#withdrawn")).to_be_visible()
    shoot("receipt-print", full_page=True)
