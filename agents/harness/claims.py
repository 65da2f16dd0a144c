"""Run the claim checker on a conclusion, and store what it found."""

from collections.abc import Collection, Iterable
from dataclasses import asdict

from agents import gap
from agents.harness import evidence
from agents.models import Claim, Conclusion, Run


def check(run: Run, *, without: Collection[str] = ()) -> list[gap.Claim]:
    """It can take seconds on long evidence, so call it outside a transaction."""
    assert run.conclusion is not None
    goal = run.goal
    question = "\n".join(
        [goal.title, goal.description, *(criterion.text for criterion in goal.criteria.all())]
    )
    documents = [
        gap.Document(item.key, item.text, item.title)
        for item in evidence.counting(run)
        if item.key not in without
    ]
    return gap.check(run.conclusion.text, documents, f"{question}\n{run.artifact_version}")


def store(conclusion: Conclusion, claims: Iterable[gap.Claim]) -> None:
    conclusion.claims.all().delete()
    Claim.objects.bulk_create(Claim(conclusion=conclusion, **asdict(claim)) for claim in claims)


def store_keeping_judged(
    conclusion: Conclusion, claims: Iterable[gap.Claim], rejected: Collection[str]
) -> None:
    """Replace the checker's labels. A model's stand, unless they rested on evidence that is now rejected."""
    judged = conclusion.claims.filter(basis=gap.Basis.JUDGED)
    kept = {c.start: c for c in judged if not any(link["evidence"] in rejected for link in c.links)}
    store(conclusion, (claim for claim in claims if claim.start not in kept))
    Claim.objects.bulk_create(kept.values())
