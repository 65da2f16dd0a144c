"""Label each claim of a conclusion: by the strongest rule that has a case, or else by estimate."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from agents.gap.estimate import FITTED, Estimator
from agents.gap.evidence import Evidence
from agents.gap.features import Wording, wording_of
from agents.gap.notes import notes
from agents.gap.rules import RULES
from agents.gap.statements import Statement, statements
from agents.gap.types import Claim, Document, Label, Report


@dataclass(frozen=True)
class Reading:
    """All that is known of a claim before anything fitted is applied."""

    statement: Statement
    ruled: Claim | None
    wording: Wording

    def claim(self, estimator: Estimator) -> Claim:
        if self.ruled is None:
            return estimator.claim(self.statement, self.wording)
        if self.ruled.label == Label.SUPPORTED:
            return self.ruled
        return replace(self.ruled, risk=max(self.ruled.risk, estimator.risk(self.wording)))


def examine(conclusion: str, evidence: Iterable[Document], question: str = "") -> Report:
    known = Evidence(evidence, question, conclusion)
    readings = read_claims(conclusion, known)
    claims = [reading.claim(FITTED) for reading in readings]
    return Report(claims, notes([reading.statement for reading in readings], claims, known))


def check(conclusion: str, evidence: Iterable[Document], question: str = "") -> list[Claim]:
    return [
        reading.claim(FITTED) for reading in read_claims(conclusion, Evidence(evidence, question, conclusion))
    ]


def read_claims(conclusion: str, evidence: Evidence) -> list[Reading]:
    return [
        Reading(statement, _strongest_case(statement, evidence), wording_of(statement, evidence))
        for statement in statements(conclusion, evidence)
    ]


def _strongest_case(statement: Statement, evidence: Evidence) -> Claim | None:
    cases = filter(None, (rule(statement, evidence) for rule in RULES))
    return max(cases, key=lambda claim: claim.risk, default=None)
