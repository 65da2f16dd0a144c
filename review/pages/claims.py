"""Each claim beside the evidence's own words."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from agents.gap import Basis, Document
from agents.gap.words import terms, terms_with_spans
from agents.models import Claim, Evidence, Run

_BASES: dict[str, str] = {
    Basis.PROVED: "Shown by code",
    Basis.JUDGED: "The evaluator says",
    Basis.ESTIMATED: "An estimate",
    Basis.HUMAN: "A reviewer says",
}


@dataclass(frozen=True)
class Quotation:
    evidence: Evidence
    start: int
    end: int
    line: int
    header: str
    html: SafeString


@dataclass(frozen=True)
class ClaimCard:
    claim: Claim
    basis: str
    quotations: list[Quotation]


def cards(run: Run, claims: Sequence[Claim]) -> list[ClaimCard]:
    keys = {link["evidence"] for claim in claims for link in claim.links}
    linked = run.evidence.filter(superseded=False, key__in=keys).select_related("attested_by")
    evidence = {item.key: item for item in linked}
    return [_card(claim, evidence) for claim in claims]


def _card(claim: Claim, evidence: dict[str, Evidence]) -> ClaimCard:
    said = terms(claim.conclusion.text[claim.start : claim.end])
    quotations = [
        _quotation(evidence[link["evidence"]], link["start"], link["end"], said) for link in claim.links
    ]
    return ClaimCard(claim, _BASES[claim.basis], quotations)


def _quotation(item: Evidence, start: int, end: int, said: frozenset[str]) -> Quotation:
    document = Document(item.key, item.text, item.title)
    line = item.text.count("\n", 0, start) + 1
    header = item.text[:300].partition("\n")[0] if document.is_table and line > 1 else ""
    return Quotation(item, start, end, line, header, _highlighted(document, start, end, said))


def _highlighted(document: Document, start: int, end: int, said: frozenset[str]) -> SafeString:
    text = document.text[start:end]
    html, at = [], 0
    for term, span in terms_with_spans(document.plain[start:end]):
        if term in said:
            begin = max(at, span.start)  # Pairs of Chinese characters overlap.
            html += [escape(text[at:begin]), f"<mark>{escape(text[begin : span.end])}</mark>"]
            at = span.end
    return mark_safe("".join([*html, escape(text[at:])]).replace("</mark> <mark>", " "))
