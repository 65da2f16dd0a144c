"""What the writer is shown when the evidence is more than its window holds."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, zip_longest

from agents.gap import Document
from agents.roles.passages import Library, Passage, within
from agents.roles.snapshot import EvidenceView, Snapshot

NEAREST_TO_A_CRITERION = 30
GAP = "\n[…]\n"


def select(snapshot: Snapshot, evidence: Sequence[EvidenceView], room: int) -> list[EvidenceView]:
    """The passages that matter most and fit `room` tokens, put back into their pieces of evidence."""
    library = Library(Document(item.key, item.text, item.title, item.outcome) for item in evidence)
    kept = library.in_order(within(room, dict.fromkeys(_ranked(snapshot, library))))
    by_key = groupby(kept, lambda passage: passage.document.key)
    return [replace(snapshot.evidence[key], text=_joined(list(passages))) for key, passages in by_key]


def _ranked(snapshot: Snapshot, library: Library) -> Iterator[Passage]:
    """How the latest commands ended, what bears on each criterion, and then the rest, newest first."""
    pieces = [list(found) for _, found in groupby(library.passages, lambda passage: passage.document.key)][
        ::-1
    ]
    yield from [passages[-1] for passages in pieces if passages[-1].document.outcome][
        : len(snapshot.criteria)
    ]
    asked = [*(criterion.text for criterion in snapshot.criteria), snapshot.title]
    yield from _in_turn(library.nearest(text, NEAREST_TO_A_CRITERION) for text in asked)
    yield from _in_turn(pieces)


def _in_turn(lists: Iterable[list[Passage]]) -> Iterator[Passage]:
    return (passage for row in zip_longest(*lists) for passage in row if passage)


def _joined(passages: list[Passage]) -> str:
    text, end = "", 0
    for passage in passages:
        text += passage.text if passage.start == end else GAP + passage.text
        end = passage.end
    return text if end == len(passages[0].document.text) else text + GAP
