"""What is wrong with a run, in the form that people and agents are given."""

from collections.abc import Iterable
from typing import TypedDict

from agents.harness import criteria
from agents.models import Claim, Standing, State


class Finding(TypedDict):
    kind: str
    reason: str
    criterion: str | None
    claim: dict[str, int] | None


def finding(kind: str, reason: str, criterion: str | None = None) -> Finding:
    return {"kind": kind, "reason": reason, "criterion": criterion, "claim": None}


def about_criteria(standings: Iterable[Standing]) -> list[Finding]:
    found = []
    for standing in standings:
        if standing.state not in (State.MET, State.UNCONFIRMED):
            found.append(finding(standing.state, standing.reason, standing.key))
        elif criteria.is_flaky(standing):
            found.append(
                finding("flaky", "Its check failed and then passed on the same artifact.", standing.key)
            )
    return found


def about_claims(claims: Iterable[Claim]) -> list[Finding]:
    flagged = sorted((claim for claim in claims if claim.is_flagged), key=lambda claim: -claim.risk)
    return [
        {"kind": c.label, "reason": c.reason, "criterion": None, "claim": {"start": c.start, "end": c.end}}
        for c in flagged
    ]
