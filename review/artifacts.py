"""Whether an artifact stands accepted against a goal: the question that a deploy step asks."""

from dataclasses import dataclass, field
from enum import StrEnum, auto

from django.db.models import QuerySet

from agents.contract import GoalIn
from agents.contract.coverage import shortfalls
from agents.models import Account, DeletedRun, Project, Run, Status
from review import access

_OBJECTIONS = (Status.REJECTED, Status.WITHDRAWN, Status.HELD)


class Basis(StrEnum):
    ACCEPTED = auto()
    OVERRULED = auto()
    NOT_ACCEPTED = auto()
    OTHER_GOAL = auto()
    NO_RUN = auto()


@dataclass(frozen=True)
class Answer:
    basis: Basis
    run: Run | DeletedRun | None = None
    differences: list[str] = field(default_factory=list)


def standing_of(artifact: str, goal: GoalIn, project: str | None, *, actor: Account) -> Answer:
    projects = _projects(actor, project)
    of_artifact = Run.objects.filter(project__in=projects, artifact_version=artifact, parent=None)
    runs = list(of_artifact.select_related(*access.RUN_PARTS).prefetch_related("goal__criteria"))
    runs.sort(key=lambda run: run.status_since, reverse=True)
    covering = [run for run in runs if not _shortfalls(run, goal)]
    if accepted := next((run for run in covering if run.accepted), None):
        objection = _objection_since(accepted, runs, projects)
        return Answer(Basis.OVERRULED, objection) if objection else Answer(Basis.ACCEPTED, accepted)
    if covering:
        return Answer(Basis.NOT_ACCEPTED, min(covering, key=lambda run: run.status == Status.CANCELLED))
    return Answer(Basis.OTHER_GOAL, runs[0], _shortfalls(runs[0], goal)) if runs else Answer(Basis.NO_RUN)


def _projects(actor: Account, slug: str | None) -> QuerySet[Project]:
    """People try the buttons among the examples, so what they accept there releases nothing."""
    reached = access.projects_of(actor)
    return (
        reached.filter(id=access.get_project(actor, slug).id) if slug else reached.filter(is_examples=False)
    )


def _shortfalls(run: Run, goal: GoalIn) -> list[str]:
    return shortfalls(goal, run.risk, (criterion.content for criterion in run.goal.criteria.all()))


def _objection_since(accepted: Run, runs: list[Run], projects: QuerySet[Project]) -> Run | DeletedRun | None:
    """An owner's later word against the artifact outranks an acceptance, whatever goal it was given on."""
    since = accepted.status_since
    later = [run for run in runs if run.status in _OBJECTIONS and run.status_since >= since]
    # Deleting the run that objected must not bring the acceptance back.
    deleted = DeletedRun.objects.filter(project__in=projects, artifact_version=accepted.artifact_version)
    return later[0] if later else deleted.filter(status__in=_OBJECTIONS, ended_at__gte=since).first()
