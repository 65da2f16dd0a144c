"""Why a project's runs were set back, and how they ended."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from agents.errors import Forbidden
from review import access
from review.views.base import account


@login_required
def first_page(request: HttpRequest) -> HttpResponse:
    projects = sorted(access.projects_with_insights(account(request)), key=lambda p: (p.is_examples, p.id))
    if not projects:
        raise Forbidden("You need the reviewer, owner, admin or auditor role in a project to read insights.")
    return redirect("causes", projects[0].slug)


@login_required
def causes_page(request: HttpRequest, slug: str) -> HttpResponse:
    project = access.get_project(account(request), slug)
    access.require_insights(account(request), project)
    return render(request, "insights/causes.html", {"project": project, "tab": "causes"})
