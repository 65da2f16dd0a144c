"""The parts that an account has played in a run."""

from django.db.models import Exists, OuterRef, Q, QuerySet, UUIDField
from django.db.models.functions import Coalesce

from agents.models import Acceptance, Account, Action, ClaimMark, Conclusion, Evidence, Goal, Run, Verdict
from agents.tools import approve_step


def played_by(account: Account | OuterRef) -> dict[str, Q]:
    """For each part, a filter on runs. Adding a criterion makes nobody an author; changing one does."""
    run = Coalesce(OuterRef("root"), OuterRef("pk"), output_field=UUIDField())  # A child's are its top run's.
    from_playbook = Run.objects.filter(pk=run, playbook__isnull=False)
    return {
        "author": Q(Exists(Goal.objects.filter(run=run, author=account, only_adds=False)))
        | Q(Exists(from_playbook.filter(Q(created_by=account) | Q(playbook__author=account))))
        | Q(Exists(Run.objects.filter(pk=run, is_fork=True, created_by=account)))
        | Q(Exists(Conclusion.objects.filter(run=run, submitted_by=account)))
        | Q(Exists(sent_as_work().filter(run=run, attested_by=account))),
        "reviewer": Q(Exists(Verdict.objects.filter(run=run, reviewer=account)))
        | Q(Exists(ClaimMark.objects.filter(run=run, reviewer=account)))
        | Q(Exists(step_approvals().filter(run=run, decided_by=account)))
        | Q(Exists(Evidence.objects.filter(run=run, attested_by=account, details__attached=True))),
        "owner": Q(Exists(Acceptance.objects.filter(run=run, owner=account))),
    }


def step_approvals() -> QuerySet[Action]:
    """Reviewers' decisions on the approval steps of fixed plans."""
    return Action.objects.filter(tool=approve_step.TOOL.name).exclude(decided_by=None)


def sent_as_work() -> QuerySet[Evidence]:
    """The evidence whose sender is an author: not an answer to a question, nor a reviewer's attachment."""
    return Evidence.objects.filter(run__outside=True).exclude(details__has_key="attached")


def other_parts(run: Run, account: Account, besides: str) -> list[str]:
    others = {part: played for part, played in played_by(account).items() if part != besides}
    return [part for part, played in others.items() if Run.objects.filter(played, id=run.id).exists()]
