"""The evidence's own words, as they stand beside a claim or a note."""

import csv
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from agents.gap.words import terms_with_spans
from agents.models import Evidence


@dataclass(frozen=True)
class Quotation:
    evidence: Evidence
    start: int
    end: int
    place: str
    html: SafeString


def quotations(
    links: list[dict[str, Any]], evidence: dict[str, Evidence], said: frozenset[str] = frozenset()
) -> list[Quotation]:
    found = []
    for link in links:
        item, start, end = evidence[link["evidence"]], link["start"], link["end"]
        text, place = item.text[start:end], link["place"]
        if row := _under_its_header(text, place):
            text, place = row, ""
        found.append(Quotation(item, start, end, place, _highlighted(text, said)))
    return found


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
