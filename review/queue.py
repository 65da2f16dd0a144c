"""Whose turn each run is."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.models import (
    OWNERS_TURN,
    REVIEWERS_TURN,
    Acceptance,
    Account,
    Conclusion,
    Risk,
    Role,
    Run,
    Status,
    Verdict,
)
from review import access


def your_turn(account: Account) -> QuerySet[Run]:
    """Longest waiting first."""
    reviewing = Q(project__in=access.projects_as_person(account, Role.REVIEWER), status__in=REVIEWERS_TURN)
    owning = Q(project__in=access.projects_as_person(account, Role.OWNER), status__in=OWNERS_TURN)
    resubmitting = Q(
        status=Status.NEEDS_RESUBMISSION, conclusion__pasted=True, conclusion__submitted_by=account
    )
    runs = access.runs_visible_to(account).filter(reviewing | owning | resubmitting)
    return runs.exclude(_needs_someone_else(account)).order_by("status_since")


def _needs_someone_else(account: Account) -> Q:
    separate = Q()
    for risk in Risk.values:
        separate |= Q(goal__risk=risk, **{f"policy__document__{risk}__separate_people": True})
    wrote = Q(created_by=account) | Exists(
        Conclusion.objects.filter(run=OuterRef("pk"), submitted_by=account)
    )
    reviewed = Exists(Verdict.objects.filter(run=OuterRef("pk"), reviewer=account))
    owned = Exists(Acceptance.objects.filter(run=OuterRef("pk"), owner=account))
    barred = (Q(status=Status.NEEDS_REVIEW) & (wrote | owned)) | (
        Q(status__in=OWNERS_TURN) & (wrote | reviewed)
    )
    return separate & barred
