"""The next item of the queue."""

from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from review import access, queue
from review.views.base import account


@login_required
def next_item(request: HttpRequest) -> HttpResponse:
    me, after = account(request), request.GET.get("after")
    return redirect(queue.next_for(me, access.get_run(me, UUID(after)) if after else None) or "queue")
