"""Run the claim checker on a conclusion, and store what it found."""

from collections.abc import Collection
from dataclasses import asdict, replace

from agents import gap
from agents.harness import evidence
from agents.models import Claim, Conclusion, Note, Run


def examine(run: Run, *, without: Collection[str] = ()) -> gap.Report:
    """It can take seconds on long evidence, so call it outside a transaction."""
    assert run.conclusion is not None
    goal = run.goal
    question = "\n".join(
        [goal.title, goal.description, *(criterion.text for criterion in goal.criteria.all())]
    )
    counting = [item for item in evidence.counting(run) if item.key not in without]
    documents = [gap.Document(item.key, item.text, item.title, item.outcome) for item in counting]
    report = gap.examine(run.conclusion.text, documents, f"{question}\n{run.artifact_version}")
    # A conclusion is not expected to retell lines of code.
    code = {item.key for item in counting if run.has_workspace and item.tied_to_artifact and not item.outcome}
    notes = [note for note in report.notes if not any(link.evidence in code for link in note.links)]
    return replace(report, notes=notes)


def store(conclusion: Conclusion, report: gap.Report) -> None:
    conclusion.claims.all().delete()
    conclusion.notes.all().delete()
    Claim.objects.bulk_create(Claim(conclusion=conclusion, **asdict(claim)) for claim in report.claims)
    Note.objects.bulk_create(Note(conclusion=conclusion, **asdict(note)) for note in report.notes)


def store_keeping_judged(conclusion: Conclusion, report: gap.Report, rejected: Collection[str]) -> None:
    """Replace the checker's labels. A model's stand, unless code proves a fault or their evidence goes."""
    proved = [claim.start for claim in report.claims if claim.basis == gap.Basis.PROVED]
    judged = conclusion.claims.filter(basis=gap.Basis.JUDGED).exclude(start__in=proved)
    kept = {c.start: c for c in judged if not any(link["evidence"] in rejected for link in c.links)}
    store(conclusion, replace(report, claims=[claim for claim in report.claims if claim.start not in kept]))
    Claim.objects.bulk_create(kept.values())
