"""Defining agents, letting them delegate and choosing one, in a real browser."""

from playwright.sync_api import expect

HERE = "/projects/default"


def test_an_agent_is_defined_let_to_delegate_and_chosen(installation, model_server, page, sign_up, shoot):
    installation.serve()
    sign_up()
    admin = installation.api("ada", "admin")
    admin.post(f"{HERE}/models", {"base_url": model_server.url, "model": "small"}, 201)
    admin.post(f"{HERE}/model-roles", {"roles": {"default": None}})
    release = {"name": "release", "responsibility": "Signing and publishing releases"}
    admin.post(f"{HERE}/agents", {"definition": release}, 201)

    def look(name):
        page.set_viewport_size({"width": 360, "height": 800})
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        shoot(f"{name}-narrow", full_page=True)
        page.set_viewport_size({"width": 1100, "height": 800})
        page.emulate_media(color_scheme="light")
        shoot(name, full_page=True)

    page.goto(f"{installation.address}{HERE}/policy/")
    page.get_by_role("button", name="Supervised").click()
    page.get_by_role("button", name="Let agents delegate").click()
    page.keyboard.type("engineer")
    page.get_by_label("May delegate to").fill("release")
    look("policy-delegation")
    page.get_by_role("button", name="Preview the changes").click()
    page.get_by_role("button", name="Publish").click()

    page.get_by_role("link", name="Agents", exact=True).click()
    look("agents")
    page.get_by_role("link", name="Add an agent").click()
    page.get_by_label("Name", exact=True).fill("engineer")
    page.get_by_label("Model", exact=True).select_option("small")
    page.get_by_label("Responsibility").fill("Fixing bugs, each with a regression test")
    page.get_by_label("Tools", exact=True).fill("*_file, *_files, shell, fetch")
    page.get_by_role("button", name="Add a rule").click()
    page.get_by_label("by tools").fill("shell")
    page.get_by_role("button", name="Preview what it would hold").click()
    expect(page.locator(".holding", has_text="shell").first).to_contain_text(
        "Asked by this agent's definition"
    )
    look("agent-preview")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Instructions").fill("Reproduce it first.\nKeep the change small.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#versions")).to_contain_text("Instructions: “Keep the change small.”")
    look("agent")

    page.goto(f"{installation.address}/runs/new/")
    expect(page.get_by_text("No model is connected")).to_be_visible()
    page.get_by_role("radio", name="Fixing bugs").check()
    expect(page.get_by_text("No model is connected")).to_be_hidden()
    look("new-run-agent")
