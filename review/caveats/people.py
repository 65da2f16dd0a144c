"""Caveats about who decided, and against whom."""

from collections.abc import Iterator

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from agents import harness
from agents.harness.parts import step_approvals
from agents.models import Acceptance, Account, Decision, Run, Verdict
from review import languages
from review.caveats import autonomy
from review.caveats.kinds import Caveat, Kind, counting, said

_PARTS = {
    "author": gettext_lazy("author"),
    "reviewer": gettext_lazy("reviewer"),
    "owner": gettext_lazy("owner"),
}


def caveats(run: Run) -> Iterator[Caveat]:
    if run.verdict and run.verdict.decision == Decision.PASS:
        yield from _about_a_pass(run, run.verdict)
        yield from _objections(run)
    yield from _several_parts(run)


def _about_a_pass(run: Run, verdict: Verdict) -> Iterator[Caveat]:
    machine, who = verdict.machine_verdict, verdict.reviewer
    if who is None:
        if run.task_complete:
            summary = _("No reviewer looked at this as it now stands.")
            yield Caveat(Kind.NO_REVIEWER, summary, (_machine_said(verdict), *autonomy.details(run)))
        return
    both = (said(who, verdict.reason), *([_machine_said(machine)] if machine else []))
    if machine and verdict.is_override:
        summary = _("%(who)s overrode the machine's %(decision)s with a PASS.")
        yield Caveat(
            Kind.OVERRIDE, summary % {"who": who, "decision": languages.said(machine.decision)}, both
        )
    elif machine is None or not machine.decision:
        summary = _("%(who)s gave a PASS where the machine had no verdict.") % {"who": who}
        yield Caveat(Kind.NO_MACHINE_VERDICT, summary, both)


def _machine_said(verdict: Verdict) -> str:
    who = verdict.model or _("The rules")
    words = _("%(who)s said %(decision)s: %(reason)s") if verdict.decision else _("%(who)s: %(reason)s")
    decision, reason = languages.said(verdict.decision), languages.said(verdict.reason)
    return words % {"who": who, "decision": decision, "reason": reason}


def _objections(run: Run) -> list[Caveat]:
    assert run.conclusion is not None
    same = {"conclusion__text": run.conclusion.text}
    revised = run.verdicts.filter(by=Verdict.By.HUMAN, decision=Decision.REVISE, **same)
    sent_back = run.acceptances.filter(decision=Acceptance.Choice.SEND_BACK, **same)
    rows = [
        *revised.values_list("reviewer__username", "reason"),
        *sent_back.values_list("owner__username", "reason"),
    ]
    summary = _("A person sent this conclusion back, and its text has not changed.")
    return counting(Kind.OBJECTION, summary, [said(who, reason) for who, reason in rows])


def _several_parts(run: Run) -> list[Caveat]:
    # Whoever has two parts is a reviewer or an owner.
    reviewers = Q(id__in=run.verdicts.values("reviewer")) | Q(id__in=run.marks.values("reviewer"))
    attachers = Q(id__in=run.evidence.filter(details__attached=True).values("attested_by"))
    reviewers |= Q(id__in=step_approvals().filter(run=run).values("decided_by"))
    deciders = Account.objects.filter(reviewers | attachers | Q(id__in=run.acceptances.values("owner")))
    played = {who: harness.other_parts(run, who, besides="") for who in deciders.order_by("username")}
    lines = [f"{who}: {parts_in_words(parts)}" for who, parts in played.items() if len(parts) > 1]
    summary = ngettext(
        "%(count)d person played several parts.", "%(count)d people each played several parts.", len(lines)
    )
    return counting(Kind.SEVERAL_PARTS, summary, lines)


def parts_in_words(parts: list[str]) -> str:
    return ", ".join(str(_PARTS[part]) for part in parts)
