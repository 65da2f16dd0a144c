"""Build the roles' view of a run from stored state."""

from agents.harness import criteria, evidence
from agents.models import Action, Decision, Note, Run, Standing, Status, Step, Verdict
from agents.policy import may_offer
from agents.roles.snapshot import (
    ActionView,
    CriterionView,
    EvidenceView,
    Feedback,
    FindingView,
    NoteView,
    Snapshot,
    StepView,
)
from agents.tools import TOOLS
from agents.wording import shortened

REVIEWS_REMEMBERED = 5
MOST_NOTES = 6  # They must leave the writer's window to the evidence.


def take(run: Run) -> Snapshot:
    steps = list(Step.in_force(run))
    step = next((step for step in steps if not step.done), None) if run.status == Status.EXECUTING else None
    counting = {
        e.key: EvidenceView(e.key, e.title, e.text, e.outcome, e.action.step_id if e.action else None)
        for e in evidence.counting(run)
    }
    return Snapshot(
        title=run.goal.title,
        description=run.goal.description,
        criteria=tuple(map(_criterion, criteria.standings(run).values())),
        sources=tuple(run.sources.values_list("name", flat=True)),
        tools=tuple(
            n for n, t in TOOLS.items() if may_offer(n, t.effect, t.reach, run.policy.policy, run.risk)
        ),
        evidence=counting,
        steps=tuple(StepView(step.id, step.title, tuple(step.criteria), step.done) for step in steps),
        actions=tuple(map(_action, step.actions.all())) if step else (),
        conclusion=run.conclusion.text if run.conclusion else "",
        feedback=_feedback(run),
        notes=_notes(run, counting),
    )


def _criterion(standing: Standing) -> CriterionView:
    needs_judging = not standing.criterion.check_type and standing.mark in ("", Standing.Mark.JUDGED)
    keys = tuple(standing.evidence)
    return CriterionView(standing.key, standing.criterion.text, standing.state, keys, needs_judging)


def _action(action: Action) -> ActionView:
    keys = tuple(action.evidence_keys)
    return ActionView(action.tool, action.arguments, action.outcome, action.summary, keys)


def _notes(run: Run, counting: dict[str, EvidenceView]) -> tuple[NoteView, ...]:
    """After a REOPEN there is new evidence, of which the notes know nothing."""
    if not (run.conclusion and run.verdict and run.verdict.decision == Decision.REVISE):
        return ()
    return tuple(_note(note, counting) for note in run.conclusion.notes.all()[:MOST_NOTES])


def _note(note: Note, counting: dict[str, EvidenceView]) -> NoteView:
    quotes = tuple(
        (item.key, shortened(item.text[link["start"] : link["end"]], 200))
        for link in note.links[:2]
        if (item := counting.get(link["evidence"]))
    )
    return NoteView(note.reason, quotes)


def _feedback(run: Run) -> tuple[Feedback, ...]:
    """The verdict being acted on, after what reviewers asked earlier, which still holds."""
    sent_back = run.verdicts.filter(decision__in=[Decision.REVISE, Decision.REOPEN]).select_related(
        "conclusion"
    )
    newest_first = sent_back.order_by("-id")
    verdicts = {*newest_first.filter(by=Verdict.By.HUMAN)[:REVIEWS_REMEMBERED], *newest_first[:1]}
    return tuple(map(_as_feedback, sorted(verdicts, key=lambda verdict: verdict.id)))


def _as_feedback(verdict: Verdict) -> Feedback:
    text = verdict.conclusion.text
    findings = tuple(
        FindingView(f["reason"], f["criterion"], f["claim"] and text[f["claim"]["start"] : f["claim"]["end"]])
        for f in verdict.findings
        if f["reason"] != verdict.reason
    )
    return Feedback(verdict.decision, verdict.by, verdict.reason, findings)
