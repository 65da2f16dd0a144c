"""Draft criteria for the new-run form. Nothing is stored: the page puts them into its rows."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from agents.errors import Invalid
from agents.llm import Model, ModelError
from agents.models import ModelEndpoint, Project, Role
from agents.roles import drafter
from review import access
from review.forms.goal import AimForm
from review.views.base import account


@login_required
@require_POST
def draft_criteria(request: HttpRequest) -> HttpResponse:
    me = account(request)
    project = access.get_project(me, request.POST.get("project", ""))
    access.require_submitter(me, project)
    if not ModelEndpoint.has_agent(project):
        context = {"project": project, "is_admin": project in access.projects_as_person(me, Role.ADMIN)}
        return render(request, "run/no_drafter.html", context, status=409)
    aim = AimForm(request.POST).cleaned()
    existing = [text for text in request.POST.getlist("existing") if text.strip()]
    criteria = _draft(project, aim["title"], aim["description"], existing)
    return render(request, "run/drafted.html", {"criteria": criteria})


def _draft(project: Project, title: str, description: str, existing: list[str]) -> list[str]:
    try:
        endpoint = ModelEndpoint.resolve(project, ModelEndpoint.Purpose.PLANNER)
        assert endpoint is not None
        return drafter.draft(title, description, existing, Model(endpoint, "drafter"))
    except ModelError as error:
        raise Invalid("criteria", f"No criteria were drafted. {error.message}", code=error.code) from None
