"""One piece of evidence in full."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.errors import NotFound
from review import access
from review.views.base import account


@login_required
def evidence(request: HttpRequest, run_id: UUID, evidence_id: int) -> HttpResponse:
    run = access.get_run(account(request), run_id)
    item = run.evidence.filter(id=evidence_id).first()
    if item is None:
        raise NotFound("This run has no such evidence.")
    start, end = (_offset(request.GET.get(name, "")) for name in ("start", "end"))
    end = max(start, end)
    parts = {"before": item.text[:start], "marked": item.text[start:end], "after": item.text[end:]}
    return render(request, "run/evidence.html", {"run": run, "item": item, **parts})


def _offset(text: str) -> int:
    return int(text[:12]) if text.isdecimal() else 0
