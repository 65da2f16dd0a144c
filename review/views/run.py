"""The run page, the decisions made on it, and its evidence in full."""

from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from agents.contract import AcceptanceIn, AnswerIn, VerdictIn
from agents.errors import Invalid, NotFound, Refusal
from agents.models import Acceptance, Account, Decision, Run
from review import access, decisions
from review.forms.base import validated
from review.pages.run import RunPage
from review.reading import consistent_read
from review.views.base import account

_TICKS = ("criteria", "confirm", "waive", "reject_evidence")


@login_required
@never_cache
def run_page(request: HttpRequest, run_id: UUID) -> HttpResponse:
    if request.method != "POST":
        return _show(request, run_id, {})
    run = access.get_run(account(request), run_id)
    try:
        _decide(run, request.POST, account(request))
    except Refusal as refusal:
        draft = {name: request.POST.getlist(name) for name in _TICKS}
        draft_text = {name: request.POST.get(name, "") for name in ("reason", "answer")}
        return _show(request, run_id, {"refusal": refusal, "draft": draft | draft_text}, refusal.status)
    return redirect(run)


def _show(request: HttpRequest, run_id: UUID, context: dict[str, Any], status: int = 200) -> HttpResponse:
    me = account(request)
    with consistent_read():
        page = RunPage(access.get_run(me, run_id), me, request.GET.get("seen", ""))
        return render(request, "run/page.html", {"page": page, "run": page.run, **context}, status=status)


def _decide(run: Run, form: QueryDict, me: Account) -> None:
    decision = form.get("decision", "")
    reason = form.get("reason", "").replace("\r\n", "\n")
    said = {"digest": form.get("digest", ""), "decision": decision, "reason": reason}
    ticks = {name: form.getlist(name) for name in _TICKS}
    if decision in Decision.values:
        decisions.give_verdict(run, validated(VerdictIn, **said, **ticks), actor=me)
    elif decision in Acceptance.Choice.values:
        if any(ticks.values()):
            raise Invalid("decision", "Ticks belong to a reviewer's verdict. Clear them, or give a verdict.")
        decisions.decide_acceptance(run, validated(AcceptanceIn, **said), actor=me)
    elif decision == "answer":
        text = form.get("answer", "").replace("\r\n", "\n")
        decisions.answer(run, validated(AnswerIn, text=text, question=form.get("question")), actor=me)
    elif decision == "adopt":
        decisions.adopt_criterion(run, form.get("suggestion", ""), said["digest"], actor=me)
    elif decision == "resume":
        decisions.resume(run, actor=me)
    elif decision == "cancel":
        decisions.cancel(run, actor=me)
    else:
        raise Invalid("decision", "Choose a decision with one of the buttons.")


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
