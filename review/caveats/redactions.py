"""The caveat that evidence was redacted."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from agents.chain import REDACTED
from agents.harness import batches, family
from agents.models import Event, Evidence, Run
from review.caveats.kinds import Caveat, Kind

_redactions = batches.own_rows(Event.objects.filter(type=REDACTED))


def caveats(run: Run) -> list[Caveat]:
    if not (gone := family.redacted_evidence(run)):
        return []
    summary = ngettext(
        "%(count)d piece of evidence was redacted.", "%(count)d pieces of evidence were redacted.", len(gone)
    )
    lines = [f"{_named(item, run)} — {marker(item)}" for item in gone]
    if _conclusion_was_blanked(run):
        lines.append(_("Words of the conclusion that quoted it were blanked."))
    return [Caveat(Kind.REDACTED_EVIDENCE, summary % {"count": len(gone)}, tuple(lines))]


def _named(item: Evidence, run: Run) -> str:
    return f"[{item.key}]" if item.run_id == run.id else f"{item.run.goal.title} [{item.key}]"


def marker(item: Evidence) -> str:
    told = {"who": item.redacted_by, "day": f"{item.redacted_at:%Y-%m-%d}", "why": item.redaction_reason}
    return _("Redacted by %(who)s on %(day)s: “%(why)s”") % told


def _conclusion_was_blanked(run: Run) -> bool:
    revisions = {each["revision"] for event in _redactions(run) for each in event.data["conclusions"]}
    return run.conclusion is not None and run.conclusion.revision in revisions
