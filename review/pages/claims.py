"""Each claim and note beside the evidence's own words."""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.gap.words import terms
from agents.models import Claim, Evidence, Note, Run
from review.pages.quotations import Quotation, quotations


@dataclass(frozen=True)
class ClaimCard:
    claim: Claim
    quotations: list[Quotation]


@dataclass(frozen=True)
class NoteCard:
    """The notes of one kind, each with its reason."""

    kind: Note.Kind
    notes: list[tuple[str, list[Quotation]]]


def cards(run: Run, claims: Sequence[Claim]) -> list[ClaimCard]:
    evidence = _linked(run, claims)
    return [_card(claim, evidence) for claim in claims]


def note_cards(run: Run, notes: Sequence[Note]) -> list[NoteCard]:
    evidence = _linked(run, notes)
    by_kind = {
        kind: [(note.reason, quotations(note.links, evidence)) for note in notes if note.kind == kind]
        for kind in Note.Kind
    }
    return [NoteCard(kind, found) for kind, found in by_kind.items() if found]


def _linked(run: Run, rows: Sequence[Claim | Note]) -> dict[str, Evidence]:
    keys = {link["evidence"] for row in rows for link in row.links}
    linked = run.evidence.filter(superseded=False, key__in=keys).select_related("attested_by")
    return {item.key: item for item in linked}


def _card(claim: Claim, evidence: dict[str, Evidence]) -> ClaimCard:
    # The numbers that a reason gives are the ones that decide the claim.
    deciding = {term for term in terms(claim.reason) if term[0].isdigit()}
    said = terms(claim.conclusion.text[claim.start : claim.end]) | deciding
    return ClaimCard(claim, quotations(claim.links, evidence, said))
