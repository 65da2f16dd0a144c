"""The run page, and its actions and diff in full."""

from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from agents.errors import Refusal
from agents.harness import outputs
from review import access, downloads
from review.pages.run import RunPage
from review.reading import consistent_read
from review.views import buttons
from review.views.base import account


@login_required
@never_cache
def run_page(request: HttpRequest, run_id: UUID) -> HttpResponse:
    if request.method != "POST":
        return _show(request, run_id, {})
    run = access.get_run(account(request), run_id)
    try:
        buttons.press(run, request.POST, account(request))
    except Refusal as refusal:
        return _show(
            request, run_id, {"refusal": refusal, "draft": buttons.draft(request.POST)}, refusal.status
        )
    return redirect(run)


def _show(request: HttpRequest, run_id: UUID, context: dict[str, Any], status: int = 200) -> HttpResponse:
    me = account(request)
    with consistent_read():
        page = RunPage(access.get_run(me, run_id), me, request.GET.get("seen", ""))
        return render(request, "run/page.html", {"page": page, "run": page.run, **context}, status=status)


@login_required
def action(request: HttpRequest, run_id: UUID, number: int) -> HttpResponse:
    run = access.get_run(account(request), run_id)
    found = access.get_action(run, number)
    context = {"run": run, "action": found, "output": outputs.wholes(run, [found])[0]}
    return render(request, "run/action.html", context)


@login_required
def diff(request: HttpRequest, run_id: UUID) -> HttpResponse:
    return downloads.patch(access.get_run(account(request), run_id))
