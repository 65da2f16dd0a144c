import re

import pytest
from django.test import Client

from agents.models import Account, ModelEndpoint, Project, Run
from review import access, examples, invitations
from tests.support.api import Api
from tests.support.model_server import Raw
from tests.support.work import SOURCES, laptops, verdict

KEY = "sk-secret-0123456789"
PASSWORDS = {"password": "correct horse battery", "again": "correct horse battery"}
PEOPLE, MODEL = (f"/projects/default/{tab}/" for tab in ("people", "model"))


def test_the_first_link_works_once_and_gives_the_three_roles(project, bot, client):
    older, link = invitations.first_account_path(), invitations.first_account_path()
    assert "too short" in client.post(link, {"name": "maya", "password": "a1", "again": "a1"}).text
    assert "already called" in client.post(link, {"name": "bot", **PASSWORDS}).text

    assert client.post(link, {"name": "maya", **PASSWORDS}).url == "/"

    assert access.roles_in(Account.objects.get(username="maya"), project) == {"reviewer", "owner", "admin"}
    assert [Client().get(path).status_code for path in (link, older)] == [404, 404]
    assert invitations.first_account_path() is None
    assert Client().post("/sign-in/", {"username": "maya", "password": PASSWORDS["password"]}).url == "/"


def test_an_admin_adds_a_person_who_sets_their_own_password(admin, project, client):
    page = admin.browser().post(PEOPLE, {"do": "add", "name": "rex", "roles": ["reviewer"]}, follow=True)
    client.post(re.search(r"/welcome/[\w-]+/", page.text)[0], {"name": "ignored", **PASSWORDS})

    rex = Account.objects.get(username="rex")
    assert (access.roles_in(rex, project), rex.check_password(PASSWORDS["password"])) == ({"reviewer"}, True)
    assert admin.browser().post(PEOPLE, {"do": "invite", "name": "rex"}).status_code == 403


def test_an_admin_cannot_take_over_another_projects_account(admin, outsider):
    page = admin.browser().post(PEOPLE, {"do": "add", "name": "eve", "roles": ["auditor"]}, follow=True)
    assert "/welcome/" not in page.text
    assert admin.browser().post(PEOPLE, {"do": "invite", "name": "eve"}).status_code == 403


@pytest.mark.parametrize("roles", [["owner"], ["admin", "agent"]])
def test_a_project_keeps_an_admin(admin, project, roles):
    assert admin.browser().post(PEOPLE, {"do": "save", "name": "ada", "roles": roles}).status_code == 422
    assert access.roles_in(admin.account, project) == {"admin"}


def test_only_an_admin_creates_a_project(admin, reviewer):
    assert reviewer.browser().post("/projects/", {"name": "Mine"}).status_code == 403
    assert admin.browser().post("/projects/", {"name": "研发 Team"}, follow=True).status_code == 200
    assert "already a project" in admin.browser().post("/projects/", {"name": "研发 team"}).text


def model_fields(server, do, purpose="agent", **changes):
    fields = {"base_url": server.url, "model": "first", "key": KEY, "window": 8192} | changes
    return {"purpose": purpose, "do": do} | {f"{purpose}-{name}": value for name, value in fields.items()}


def test_connected_models_do_the_work_and_their_key_is_never_shown(admin, reviewer, model_server):
    pages = admin.browser()
    pages.post(MODEL, model_fields(model_server, "save"))
    pages.post(MODEL, model_fields(model_server, "save", key="", model="writer"))
    pages.post(MODEL, model_fields(model_server, "save", "evaluator", key="", model="judge"))

    run = reviewer.start(laptops(), sources=SOURCES)

    used = [
        (request.body["model"], request.headers["Authorization"]) for request in model_server.requests[-2:]
    ]
    assert (used, verdict(run)) == (
        [("writer", f"Bearer {KEY}"), ("judge", "Bearer none")],
        ("PASS", "model"),
    )
    assert KEY not in f"{pages.get(MODEL).text}{list(ModelEndpoint.objects.values())}{reviewer.events(run)}"
    moved = pages.post(
        MODEL, model_fields(model_server, "test", key="", base_url=f"{model_server.url}/other")
    )
    assert "not sent to a new address" in moved.text

    pages.post(MODEL, {"purpose": "agent", "do": "disconnect"})
    assert reviewer.start(laptops(), sources=SOURCES)["conclusion"]["author"] == "the quoting agent"


def test_the_test_button_shows_the_servers_own_complaint_and_saves_nothing(admin, model_server):
    model_server.always = Raw(401, {"error": {"message": f"{KEY} is wrong"}})
    page = admin.browser().post(MODEL, model_fields(model_server, "test"))

    assert "answered 401: [key] is wrong" in page.text
    assert not ModelEndpoint.objects.exists()
    assert (
        "Give a valid http://"
        in admin.browser()
        .post(MODEL, model_fields(model_server, "test", base_url="http://127.0.0.256/v1"))
        .text
    )


def test_examples_are_made_once_by_the_real_harness_and_can_be_removed(admin, reviewer, project, model):
    examples.create_once()
    late = Api.member("late", project, "auditor")
    runs = [late.settled(run) for run in late.get("/runs")["items"]][::-1]

    assert {run["status"] for run in runs} == {"needs_review"}
    assert [verdict(run) for run in runs] == [("REOPEN", "rules"), None, None, None, ("PASS", "rules")]
    assert model.requests == []
    reviewer.verdict(runs[4], "PASS")
    assert reviewer.browser().post("/projects/examples/remove/").status_code == 403
    assert admin.browser().post("/projects/default/remove/").status_code == 409

    admin.browser().post("/projects/examples/remove/")
    examples.create_once()
    assert (Run.objects.count(), list(Project.objects.all())) == (0, [project])
