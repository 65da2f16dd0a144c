"""Projects and their people."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from agents.errors import Invalid, NotFound
from agents.models import Account, Project, Role
from review import access, decisions, examples, invitations, projects
from review.forms.people import MemberForm, ProjectForm
from review.pages.addresses import absolute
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
        "projects": [(project, sorted(access.roles_in(me, project))) for project in access.projects_of(me)],
        "managed": access.projects_as_person(me, Role.ADMIN),
        "may_create": projects.may_create(me),
    }

    def save() -> str:
        return reverse("people", args=[projects.create(form.cleaned()["name"], actor=me).slug])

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
    messages.success(request, "The examples are removed.")
    return redirect("queue")


@login_required
def people(request: HttpRequest, slug: str) -> HttpResponse:
    project, me = managed_project(request, slug), account(request)
    form = MemberForm(posted(request))
    doing = request.POST.get("do")

    def save() -> str:
        data = form.cleaned()
        if doing == "invite":
            _offer_link(request, _member(project, data["name"]))
        elif doing == "add":
            _add(request, project, data["name"], data["roles"])
        else:
            projects.set_roles(project, _member(project, data["name"]).username, data["roles"], actor=me)
            messages.success(request, f"Saved the roles of {data['name']}.")
        return request.path if Role.ADMIN in access.roles_in(me, project) else reverse("projects")

    context = {"project": project, "members": _members(project, me), "roles": Role.choices}
    return form_page(
        request, "project/people.html", context | {"form": form if doing == "add" else MemberForm()}, save
    )


def _add(request: HttpRequest, project: Project, name: str, roles: list[str]) -> None:
    if not roles:
        raise Invalid("roles", "Choose at least one role.")
    if project.memberships.filter(account__username=name).exists():
        raise Invalid("name", f"{name} is already in {project}. Change their roles in the table.")
    added = projects.set_roles(project, name, roles, actor=account(request))
    messages.success(request, f"Added {added.username}.")
    if Role.AGENT not in roles and invitations.may_invite(added, account(request)):
        _offer_link(request, added)


def _offer_link(request: HttpRequest, member: Account) -> None:
    link = absolute(request, invitations.invite(member, actor=account(request)))
    days = invitations.LIFETIME.days
    messages.success(
        request, f"Send {member.username} this link. It sets their password, once, within {days} days: {link}"
    )


def _member(project: Project, name: str) -> Account:
    found = Account.objects.filter(memberships__project=project, username=name).first()
    if found is None:
        raise NotFound(f"{name} is not in {project}.")
    return found


def _members(project: Project, me: Account) -> list[dict[str, Any]]:
    held = defaultdict(list)
    for membership in project.memberships.select_related("account").order_by("account__username"):
        held[membership.account].append(membership.role)
    return [
        {
            "account": member,
            "roles": roles,
            "may_invite": Role.AGENT not in roles and invitations.may_invite(member, me),
        }
        for member, roles in held.items()
    ]
