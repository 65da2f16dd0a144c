"""Connect a model."""

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from agents.errors import Invalid
from agents.llm import ModelError
from agents.llm.probe import probe
from agents.models import ModelEndpoint
from review.forms.endpoint import EndpointForm
from review.views.base import form_page
from review.views.projects import managed_project


@login_required
def model(request: HttpRequest, slug: str) -> HttpResponse:
    project = managed_project(request, slug)
    stored = {row.purpose: row for row in project.endpoints.all()}
    purpose, doing = request.POST.get("purpose", ""), request.POST.get("do")
    forms = {
        each: EndpointForm(
            request.POST if each == purpose else None,
            stored.get(each) or ModelEndpoint(project=project, purpose=each),
        )
        for each in ModelEndpoint.Purpose.values
    }
    if request.method == "POST" and purpose not in forms:
        raise Invalid("purpose", "Use one of the page's forms.")
    if doing == "test":
        return _test(request, forms[purpose].filled())

    def save() -> str:
        if doing == "disconnect":
            project.endpoints.filter(purpose=purpose).delete()
            messages.success(request, "Disconnected.")
        else:
            forms[purpose].filled().save()
            messages.success(request, f"Connected {forms[purpose].row.model}.")
        return request.path

    context = {"project": project, "forms": forms, "purpose": purpose, "server_model": settings.MODEL}
    return form_page(request, "project/model.html", context, save)


def _test(request: HttpRequest, row: ModelEndpoint) -> HttpResponse:
    try:
        seconds = probe(row.endpoint())
    except ModelError as error:
        raise Invalid("base_url", error.message, code=error.code) from None
    return render(request, "project/model_works.html", {"row": row, "seconds": seconds})
