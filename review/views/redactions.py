"""The page that shows what a redaction would take, and takes it."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from agents.errors import Refusal
from agents.models import Evidence
from review import access, redactions
from review.forms.redaction import RedactionForm
from review.views.base import account, posted
from review.views.evidence import get_item


@never_cache
@sensitive_post_parameters("strings")
@login_required
def redact(request: HttpRequest, run_id: UUID, evidence_id: int) -> HttpResponse:
    item, form = get_item(request, run_id, evidence_id), RedactionForm(posted(request))
    access.require_redactor(account(request), item.run.project)
    context: dict[str, Any] = {"run": item.run, "item": item, "form": form}
    context["versions"] = item.run.evidence.filter(key=item.key, redacted_at=None).exclude(id=item.id).count()
    status = 200
    try:
        given = form.request_for(item)
        if "redact" in request.POST:
            return _done(request, item, redactions.redact(item.run, given, actor=account(request)))
    except Refusal as refusal:
        context["errors"], status = refusal.detail.split("\n"), refusal.status
    with suppress(Refusal):
        context["found"] = redactions.preview(item.run, form.request_for(item), actor=account(request))
    return render(request, "evidence/redact.html", context, status=status)


def _done(request: HttpRequest, item: Evidence, done: redactions.Done) -> HttpResponse:
    messages.success(request, _("Redacted %(key)s.") % {"key": item.key})
    if not done.wiped:
        messages.error(request, _("The database's files still hold the text. Holdgate will keep trying."))
    return redirect(item.run)
