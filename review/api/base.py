"""What the routes share."""

from collections.abc import Callable
from typing import Annotated, Any, cast
from uuid import UUID

from django.http import HttpRequest
from ninja import Path

from agents.errors import NotFound
from agents.models import Account, Project, Run
from review import access
from review.api import present
from review.api.schemas import ErrorOut, RunOut
from review.reading import consistent_read

ERRORS = frozenset({401, 403, 404, 409, 413, 422, 429})
RUN = {200: RunOut, ERRORS: ErrorOut}
LARGEST_ID = 2**63 - 1

Id = Annotated[int, Path(ge=1, le=LARGEST_ID)]


def account_of(request: HttpRequest) -> Account:
    return cast(Account, cast(Any, request).auth)


def project_of(request: HttpRequest, slug: str) -> Project:
    return access.get_project(account_of(request), slug)


def managed_by(request: HttpRequest, slug: str) -> Project:
    project = project_of(request, slug)
    access.require_admin(account_of(request), project)
    return project


def run_of(request: HttpRequest, run_id: str) -> Run:
    try:
        return access.get_run(account_of(request), UUID(run_id))
    except ValueError:
        raise NotFound("There is no such run: a run's id is a UUID.") from None


def shown(request: HttpRequest, run_id: str | UUID) -> RunOut:
    with consistent_read():
        return present.run(request, run_of(request, str(run_id)))


def act_on(request: HttpRequest, run_id: str, act: Callable[..., Run], *given: object) -> RunOut:
    act(run_of(request, run_id), *given, actor=account_of(request))
    return shown(request, run_id)
