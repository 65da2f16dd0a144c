"""All that one redaction changes, worked out before anything is saved, so that it can be shown first."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import Model

from agents.chain import REDACTED
from agents.contract import RedactionIn
from agents.harness.redacting import tables
from agents.harness.redacting.pieces import Pieces
from agents.hashing import hash_json
from agents.models import Conclusion, Event, Evidence, Run, Source
from agents.redaction import Secrets, blank_field
from agents.wording import shortened


@dataclass(frozen=True)
class Edit:
    row: Model
    values: dict[str, Any]


class Redaction:
    def __init__(self, run: Run, given: RedactionIn) -> None:
        self.run, self._given = run, given
        self.pieces = Pieces(run, given)
        self._blanker = self.pieces.blanker
        self._titles = {(item.key, item.title) for item in self.pieces.taken}
        revisions = ((row, self._blanker.text(row.text)) for row in run.conclusions.order_by("revision"))
        self.quoting = {row: text for row, text in revisions if text != row.text}
        self.conclusions = self.quoting if given.conclusions else {}
        self._blanker.parts.update(self._parts_of_conclusions())
        self.edits = [Edit(row, values) for row in tables.rows_of(run) if (values := self._changed(row))]

    @property
    def goal_holds_it(self) -> bool:
        return any(map(self._blanker.secrets.are_in, self.pieces.goal_texts))

    @property
    def keys_that_hold_it(self) -> list[str]:
        keys = [*self.run.evidence.values_list("key"), *self.run.sources.values_list("name")]
        names = {self.run.reference, *(key for (key,) in keys)}
        return sorted(filter(Secrets(self._given.strings).are_in, names))

    @property
    def events(self) -> dict[Event, dict[str, Any]]:
        return {edit.row: edit.values["data"] for edit in self.edits if isinstance(edit.row, Event)}

    @property
    def sources(self) -> list[str]:
        return [edit.row.name for edit in self.edits if isinstance(edit.row, Source)]

    @property
    def copies(self) -> int:
        return sum(not isinstance(edit.row, Source | Conclusion) for edit in self.edits)

    def _changed(self, row: Model) -> dict[str, Any]:
        return {name: value for name, value in self._blanked(row).items() if value != getattr(row, name)}

    def _blanked(self, row: Model) -> dict[str, Any]:
        match row:
            case Event(type=type) if type == REDACTED:
                return {}
            case Event():
                data = blank_field("data", self._untitled(row.data), self._blanker)
                first = row.redacted_from or hash_json(row.data)
                return {} if data == row.data else {"data": data, "redacted_from": first}
            case Evidence():
                return {"redaction_reason": self._blanker.text(row.redaction_reason)}
            case Source():
                return {"text": self._blanker.source(row.text, self.pieces.lines_from(row.name))}
            case Conclusion():
                return self._columns(row) | {"text": self.conclusions.get(row, row.text)}
        return self._columns(row)

    def _columns(self, row: Model) -> dict[str, Any]:
        columns = tables.columns_of(type(row))
        return {name: blank_field(name, getattr(row, name), self._blanker) for name in columns}

    def _untitled(self, data: dict[str, Any]) -> dict[str, Any]:
        """A title such as “pytest” cannot be blanked wherever it stands, but it can beside its key."""
        is_taken = (str(data.get("key")), str(data.get("title"))) in self._titles
        return data | {"title": data["key"]} if is_taken else data

    def _parts_of_conclusions(self) -> Iterator[tuple[str, str]]:
        """Marks and comments hold words of a conclusion, and a mark finds its place by them."""
        marks = list(self.run.marks.values_list("words", "anchor"))
        texts = [(row.text, text) for row, text in self.conclusions.items()]
        squeezed = [("".join(was.split()), "".join(now.split())) for was, now in texts]
        for context in {anchor["context"] for _, anchor in marks}:
            yield context, _part(context, squeezed) or context
        for words in {*(words for words, _ in marks), *self.run.comments.values_list("about", flat=True)}:
            if now := _part(words, texts):
                yield from ((words, now), (shortened(words, 200), shortened(now, 200)))


def _part(words: str, texts: list[tuple[str, str]]) -> str:
    """What the words have become in the latest text that blanked them, if any did."""
    found = (now[at : at + len(words)] for was, now in reversed(texts) if (at := was.find(words)) >= 0)
    return next((part for part in found if part != words), "")
