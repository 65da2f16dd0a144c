"""On what record a run went to its owner with no reviewer."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from agents.harness import batches
from agents.harness.autonomy import draws
from agents.harness.autonomy.counting import Tally
from agents.harness.autonomy.outcomes import SKIPPED
from agents.models import BlindAudit, Event, Run, Verdict

_skips = batches.own_rows(Event.objects.filter(type=SKIPPED))
_machine_verdicts = batches.own_rows(
    Event.objects.filter(type="verdict.given").exclude(data__by=Verdict.By.HUMAN.value).only("run", "seq")
)


def record_of(run: Run) -> dict[str, Any] | None:
    """As it stood then. None unless that very PASS is the verdict in force."""
    if run.playbook_id is None or run.verdict is None or run.verdict.reviewer_id:
        return None
    if not (skips := _skips(run)):
        return None
    since = [event for event in _machine_verdicts(run) if event.seq > skips[-1].seq]
    return skips[-1].data if len(since) == 1 else None


def details(run: Run) -> Iterator[str]:
    if record := record_of(run):
        yield in_words(record)
        if not run.has_ended and not _still_holds(run):
            yield _("The playbook has since lost its autonomy. Send this back to have it reviewed.")


def in_words(record: dict[str, Any]) -> str:
    words = _(
        "The playbook %(name)s, version %(version)s, had earned autonomy. Blind audits: %(audits)s. "
        "False passes: %(false_passes)s, a rate of at most %(bound_percent)g%% at 95%% confidence, "
        "against a limit of %(limit_percent)g%%."
    )
    return words % record


def _still_holds(run: Run) -> bool:
    terms = draws.terms_of(run)
    return terms is not None and Tally.of(BlindAudit.objects.get(run=run).series).has_earned(terms)
