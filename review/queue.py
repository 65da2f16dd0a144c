"""Whose turn each run is."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from agents import harness
from agents.models import OWNERS_TURN, REVIEWERS_TURN, Acceptance, Account, Risk, Role, Run, Status
from review import access


def your_turn(account: Account) -> QuerySet[Run]:
    """Longest waiting first."""
    reviewing = Q(project__in=access.projects_as_person(account, Role.REVIEWER), status__in=REVIEWERS_TURN)
    owning = Q(project__in=access.projects_as_person(account, Role.OWNER), status__in=OWNERS_TURN)
    owning &= ~_has_accepted(account)
    resubmitting = Q(
        status=Status.NEEDS_RESUBMISSION, conclusion__pasted=True, conclusion__submitted_by=account
    )
    runs = access.runs_visible_to(account).filter(reviewing | owning | resubmitting)
    return runs.exclude(_needs_someone_else(account)).order_by("status_since")


def _has_accepted(account: Account) -> Q:
    decisions = Acceptance.standing().filter(verdict=OuterRef("verdict"), owner=account)
    return Q(Exists(decisions.filter(decision=Acceptance.Choice.ACCEPT)))


def _needs_someone_else(account: Account) -> Q:
    separate = Q()
    for risk in Risk.values:
        separate |= Q(risk=risk, **{f"policy__document__{risk}__separate_people": True})
    played = harness.played_by(account)
    reviewing = Q(status__in=[Status.NEEDS_REVIEW, Status.NEEDS_APPROVAL])
    cannot_review = reviewing & (played["author"] | played["owner"])
    cannot_accept = Q(status__in=OWNERS_TURN) & (played["author"] | played["reviewer"])
    return separate & (cannot_review | cannot_accept)


def next_for(account: Account, after: Run | None = None) -> Run | None:
    waiting = your_turn(account)
    return (waiting.exclude(id=after.id) if after else waiting).first()
