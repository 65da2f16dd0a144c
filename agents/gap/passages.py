"""An index of the evidence's passages, for linking claims and for searching sources."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from agents.gap.sentences import split_sentences, trimmed
from agents.gap.types import Document, Link, Span
from agents.gap.words import terms

LONGEST_PASSAGE = 400

_ROW = re.compile(r"[^\r\n]+")
# A line, with the lines that continue it where prose was wrapped in mid-sentence.
_LINE = re.compile(r"(?:(?=[^\r\n]{55})(?=(?:[^ \r\n]+ ){7})[^\r\n]*[a-z,]\r?\n(?=[a-z]))*[^\r\n]+")


@dataclass(frozen=True, eq=False)
class Passage:
    document: Document
    span: Span
    terms: frozenset[str]

    @property
    def text(self) -> str:
        return self.document.text[self.span.start : self.span.end]

    @property
    def plain(self) -> str:
        return self.document.plain[self.span.start : self.span.end]

    @property
    def link(self) -> Link:
        return Link(self.document.key, *self.span)


class Index:
    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = {document.key: document for document in documents}
        self.passages = [passage for document in self.documents.values() for passage in _passages(document)]
        self.title_terms = {key: terms(f"{key} {item.title}") for key, item in self.documents.items()}
        self._postings: defaultdict[str, list[Passage]] = defaultdict(list)
        for passage in self.passages:
            for term in passage.terms:
                self._postings[term].append(passage)

    def having(self, term: str) -> list[Passage]:
        return self._postings.get(term, [])

    def weight(self, term: str) -> float:
        """Rare words say more about where a sentence came from."""
        return math.log(1 + (len(self.passages) + 1) / (len(self.having(term)) + 0.5))

    def scores(self, wanted: Collection[str]) -> dict[Passage, float]:
        """Each passage that shares a word with `wanted`. A word of its document's title counts half."""
        weights = {term: self.weight(term) for term in sorted(wanted)}
        scores: defaultdict[Passage, float] = defaultdict(float)
        for term, weight in weights.items():
            for passage in self.having(term):
                scores[passage] += weight
        in_title = {key: title & weights.keys() for key, title in self.title_terms.items()}
        for passage in scores:
            scores[passage] += sum(weights[t] / 2 for t in in_title[passage.document.key] - passage.terms)
        return scores

    def cover(self, wanted: frozenset[str], *, prefer: Collection[str] = (), most: int = 3) -> list[Passage]:
        """The few passages that together explain most of `wanted`, best first."""
        scores = self.scores(wanted)

        def favour(passage: Passage) -> float:
            return 1.5 if passage.document.key in prefer else 1.0

        def gain(passage: Passage) -> tuple[float, float, int]:
            fresh = sum(self.weight(term) for term in sorted(passage.terms & wanted))
            return fresh * favour(passage), scores[passage], -len(passage.terms)

        candidates = heapq.nlargest(50, scores, key=lambda passage: scores[passage] * favour(passage))
        chosen: list[Passage] = []
        while candidates and len(chosen) < most:
            best = max(candidates, key=gain)
            if not best.terms & wanted:
                break
            chosen.append(best)
            wanted -= best.terms
        return chosen


def _passages(document: Document) -> Iterator[Passage]:
    text = document.plain
    for line in (_ROW if document.is_table else _LINE).finditer(text):
        cut = trimmed if document.is_table else split_sentences
        for sentence in cut(text, line.start(), line.end()):
            for span in _bounded(text, sentence):
                yield Passage(document, span, terms(text[span.start : span.end]))


def _bounded(text: str, span: Span) -> Iterator[Span]:
    """Cut an overlong sentence, such as a line of minified JSON, at a comma or a space."""
    start, end = span
    while end - start > LONGEST_PASSAGE:
        low, high = start + LONGEST_PASSAGE // 2, start + LONGEST_PASSAGE
        breaks = (text.rfind(mark, low, high) for mark in (", ", ',"', "，", " "))
        cut = next((position + 1 for position in breaks if position >= 0), high)
        yield from trimmed(text, start, cut)
        start = cut
    yield from trimmed(text, start, end)
