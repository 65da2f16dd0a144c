"""Each claim and note beside the evidence's own words."""

import csv
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from agents.gap import Basis
from agents.gap.words import terms, terms_with_spans
from agents.models import Claim, Evidence, Note, Run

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
    place: str
    html: SafeString


@dataclass(frozen=True)
class ClaimCard:
    claim: Claim
    basis: str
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
        kind: [(note.reason, _quotations(note.links, evidence)) for note in notes if note.kind == kind]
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
    return ClaimCard(claim, _BASES[claim.basis], _quotations(claim.links, evidence, said))


def _quotations(
    links: list[dict[str, Any]], evidence: dict[str, Evidence], said: frozenset[str] = frozenset()
) -> list[Quotation]:
    quotations = []
    for link in links:
        item, start, end = evidence[link["evidence"]], link["start"], link["end"]
        text, place = item.text[start:end], link["place"]
        if row := _under_its_header(text, place):
            text, place = row, ""
        quotations.append(Quotation(item, start, end, place, _highlighted(text, said)))
    return quotations


def _under_its_header(text: str, place: str) -> str:
    """A whole row of a table, with each cell named; nothing for any other quotation."""
    columns = place.split(" | ")
    for delimiter in "|\t;," if len(columns) > 1 else "":
        with suppress(csv.Error):
            cells = next(csv.reader([text], delimiter=delimiter))
            if len(cells) == len(columns):
                named = zip(columns, map(str.strip, cells), strict=True)
                return " · ".join(f"{column}: {cell}" if column else cell for column, cell in named if cell)
    return ""


def _highlighted(text: str, said: frozenset[str]) -> SafeString:
    html, at = [], 0
    for term, span in terms_with_spans(text):
        if term in said:
            begin = max(at, span.start)  # Pairs of Chinese characters overlap.
            html += [escape(text[at:begin]), f"<mark>{escape(text[begin : span.end])}</mark>"]
            at = span.end
    return mark_safe("".join([*html, escape(text[at:])]).replace("</mark> <mark>", " "))
