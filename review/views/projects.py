"""The list of projects, and what can be done from it."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from agents.errors import Invalid
from agents.models import Project, Role
from review import access, decisions, examples, projects
from review.forms.people import ProjectForm
from review.pages.administration import role_names
from review.views.base import account, form_page, posted


def managed_project(request: HttpRequest, slug: str) -> Project:
    project = access.get_project(account(request), slug)
    access.require_admin(account(request), project)
    return project


@login_required
def project_list(request: HttpRequest) -> HttpResponse:
    me, form = account(request), ProjectForm(posted(request))
    context = {
        "form": form,
        "projects": [
            (project, role_names(access.roles_in(me, project))) for project in access.projects_of(me)
        ],
        "managed": access.projects_as_person(me, Role.ADMIN),
        "audited": access.projects_as_person(me, Role.AUDITOR),
        "may_create": projects.may_create(me),
    }

    def save() -> str:
        return reverse("people", args=[projects.create(form.project(), actor=me).slug])

    return form_page(request, "project/list.html", context, save)


@login_required
@require_POST
def switch_agents(request: HttpRequest) -> HttpResponse:
    if request.POST.get("do") not in ("stop", "start"):
        raise Invalid("do", "Use one of the page's buttons.")
    decisions.switch_agents(stopped=request.POST["do"] == "stop", actor=account(request))
    return redirect("projects")


@login_required
@require_POST
def remove_examples(request: HttpRequest, slug: str) -> HttpResponse:
    examples.remove(access.get_project(account(request), slug), actor=account(request))
    messages.success(request, _("The examples are removed."))
    return redirect("queue")
