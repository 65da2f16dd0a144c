"""An index of the evidence's passages, for linking claims and for searching sources."""

import heapq
import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import islice

from agents.gap.reading import Passage, read
from agents.gap.types import Document
from agents.gap.words import terms

__all__ = ["Index", "Passage"]

# The most passages that one word brings into a search, which keeps a claim's cost flat as evidence grows.
MOST_FOR_A_WORD = 200


class Index:
    def __init__(self, documents: Iterable[Document]) -> None:
        self.documents = {document.key: document for document in documents}
        self.passages = [passage for document in self.documents.values() for passage in read(document)]
        self.title_terms = {key: terms(f"{key} {item.title}") for key, item in self.documents.items()}
        self._postings: defaultdict[str, list[int]] = defaultdict(list)
        self._sets: dict[str, frozenset[int]] = {}
        self._under: defaultdict[str, list[int]] = defaultdict(list)
        self._records: defaultdict[tuple[str, str], list[Passage]] = defaultdict(list)
        for number, passage in enumerate(self.passages):
            if passage.cells and passage.topic and not passage.row:
                self._records[passage.document.key, passage.topic].append(passage)
            for term in passage.terms:
                self._postings[term].append(number)
            for term in passage.context - passage.terms:
                self._under[term].append(number)

    @property
    def vocabulary(self) -> Collection[str]:
        return self._postings.keys()

    def knows(self, term: str) -> bool:
        return term in self._postings or term in self._under

    def having(self, term: str) -> list[Passage]:
        return [self.passages[number] for number in self._postings.get(term, ())]

    def same_record(self, passage: Passage) -> list[Passage]:
        return self._records.get((passage.document.key, passage.topic), [])[:MOST_FOR_A_WORD]

    def weight(self, term: str) -> float:
        """Rare words say more about where a sentence came from."""
        return math.log(1 + (len(self.passages) + 1) / (len(self._postings.get(term, ())) + 0.5))

    def scores(self, wanted: Collection[str]) -> dict[Passage, float]:
        """The passages that share most with `wanted`. A word of the heading or the title counts half."""
        weights = {term: self.weight(term) for term in wanted}
        asked = frozenset(weights)
        found = (self.passages[number] for number in sorted(self._candidates(asked)))
        return {
            passage: math.fsum(map(weights.__getitem__, own))
            + math.fsum(map(weights.__getitem__, (passage.context & asked) - own)) / 2
            for passage in found
            if (own := passage.terms & asked) or len(passage.context & asked) > 1
        }

    def best(self, wanted: Collection[str], most: int) -> dict[Passage, float]:
        return dict(heapq.nlargest(most, self.scores(wanted).items(), key=lambda item: item[1]))

    def _candidates(self, wanted: frozenset[str]) -> set[int]:
        """Every passage with one of the rare words, and those in which the common words meet."""
        known = sorted(filter(self.knows, wanted), key=lambda term: (self._count(term), term))
        common = [term for term in known if self._count(term) > MOST_FOR_A_WORD]
        found = {number for term in known if term not in common for number in self._with(term)}
        for start in range(min(2, len(common))):
            meeting = self._with(common[start])
            for term in common[start + 1 :]:
                meeting = (meeting & self._with(term)) or meeting
            found.update(islice(meeting, MOST_FOR_A_WORD))
        return found

    def _count(self, term: str) -> int:
        return len(self._postings.get(term, ())) + len(self._under.get(term, ()))

    def _with(self, term: str) -> frozenset[int]:
        if term not in self._sets:
            self._sets[term] = frozenset([*self._postings.get(term, ()), *self._under.get(term, ())])
        return self._sets[term]
