"""The queue, and the list of all runs."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.models import ENDED, Role, Status
from review import access, queue
from review.views.base import account

PAGE_SIZE = 50
_ROW_PARTS = ("project", "goal", "verdict__machine")


@login_required
def your_turn(request: HttpRequest) -> HttpResponse:
    me = account(request)
    mine = queue.your_turn(me)
    others = access.runs_visible_to(me).exclude(status__in=ENDED).exclude(id__in=mine.values("id"))
    context = {
        "runs": Paginator(mine.select_related(*_ROW_PARTS), PAGE_SIZE).get_page(request.GET.get("page")),
        "others": others.select_related(*_ROW_PARTS).order_by("-status_since")[:10],
        "examples": access.projects_as_person(me, Role.ADMIN).filter(is_examples=True).first(),
    }
    return render(request, "queue.html", context)


@login_required
def runs(request: HttpRequest) -> HttpResponse:
    me = account(request)
    found = access.runs_visible_to(me).select_related(*_ROW_PARTS).order_by("-created_at", "-id")
    if slug := request.GET.get("project"):
        found = found.filter(project=access.get_project(me, slug))
    if request.GET.get("status") in Status.values:
        found = found.filter(status=request.GET["status"])
    context = {
        "runs": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")),
        "projects": access.projects_of(me),
        "statuses": Status.choices,
    }
    return render(request, "runs.html", context)
