"""The reader: goes through evidence too long for one prompt, and picks what the evaluator must see."""

from collections.abc import Iterator, MutableMapping, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from agents.hashing import hash_json
from agents.llm import Model, Prompt
from agents.roles.passages import Library, Passage
from agents.roles.prompting import render
from agents.roles.snapshot import Snapshot
from agents.wording import counted

SHORT_PASSAGE_CHARACTERS = 200

# For each batch that has been read, by the hash of its request: the numbers of the passages picked.
Picks = MutableMapping[str, list[int]]


class Picked(BaseModel):
    passages: list[int]


class Unread(Exception):
    """Some evidence could not be read, or what matters of it cannot be shown at once."""


@dataclass(frozen=True)
class Reader:
    snapshot: Snapshot
    claims: Sequence[str]
    model: Model
    picks: Picks

    def sift(self, library: Library, room: int) -> list[Passage]:
        """Every passage that the model finds to matter. None is dropped to make them fit `room` tokens."""
        if room <= 0:
            raise Unread("the goal and the conclusion leave no room for it")
        kept = self._read(library.passages)
        if _tokens(kept) > room:
            kept = self._read(
                [p for passage in kept for p in library.split(passage, SHORT_PASSAGE_CHARACTERS)]
            )
        if _tokens(kept) > room:
            raise Unread(f"the {counted(len(kept), 'passage')} that it found to matter do not fit together")
        return kept

    def _read(self, passages: Sequence[Passage]) -> list[Passage]:
        # Listed first, so that nothing is spent on a reading that cannot be finished.
        batches = list(self._batches(passages))
        return [passage for batch in batches for passage in self._pick(batch)]

    def _batches(self, passages: Sequence[Passage]) -> Iterator[list[Passage]]:
        room = left = self.model.room(self._prompt([]))
        batch: list[Passage] = []
        for passage in passages:
            if (tokens := passage.tokens) > room:
                raise Unread("the goal and the conclusion leave no room for it")
            if tokens > left:
                yield batch
                batch, left = [], room
            batch.append(passage)
            left -= tokens
        yield batch

    def _pick(self, batch: list[Passage]) -> list[Passage]:
        prompt = self._prompt(batch)
        request = hash_json([self.model.endpoint.model, prompt.system, prompt.user])
        if request not in self.picks:
            numbers = sorted(set(self.model.ask(prompt, Picked).passages))
            if absent := [number for number in numbers if not 1 <= number <= len(batch)]:
                raise Unread(f"it picked passage {absent[0]} from a batch of {len(batch)}")
            self.picks[request] = numbers
        return [batch[number - 1] for number in self.picks[request]]

    def _prompt(self, batch: Sequence[Passage]) -> Prompt:
        return render("reader", run=self.snapshot, claims=self.claims, passages=batch)


def _tokens(passages: Sequence[Passage]) -> int:
    return sum(passage.tokens for passage in passages)
