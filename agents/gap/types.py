"""What the checker takes and gives. Offsets count code points, and `end` is exclusive."""

import re
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Literal, NamedTuple

TABLES = (".csv", ".tsv")


class Label(StrEnum):
    SUPPORTED = "supported"
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"
    OVERCLAIM = "overclaim"
    UNDERCLAIM = "underclaim"


class Basis(StrEnum):
    PROVED = "proved"
    JUDGED = "judged"
    ESTIMATED = "estimated"
    HUMAN = "human"


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True)
class Document:
    key: str
    text: str
    title: str = ""
    outcome: str = ""

    @property
    def is_table(self) -> bool:
        return any(name.lower().partition(", page ")[0].endswith(TABLES) for name in (self.key, self.title))

    @cached_property
    def delimiter(self) -> str:
        return max(",;\t", key=self.text[:2000].count)

    @cached_property
    def plain(self) -> str:
        """The text, at the same offsets, with cells kept apart: the row `9,212` is not 9212."""
        if not self.is_table or self.delimiter != ",":
            return self.text
        return re.sub(r'"[^"]*"|,', lambda match: "|" if match[0] == "," else match[0], self.text)


@dataclass(frozen=True)
class Link:
    evidence: str
    start: int
    end: int
    place: str = ""  # A page, a key path or a table's header: what a reader needs beside the words.


@dataclass(frozen=True)
class Claim:
    start: int
    end: int
    label: Label
    basis: Basis
    risk: float
    reason: str
    links: tuple[Link, ...] = ()


@dataclass(frozen=True)
class Note:
    """Something about the evidence that a reviewer should know, though no one claim is at fault."""

    kind: Literal["conflict", "namesake", "omitted"]
    reason: str
    links: tuple[Link, ...]


@dataclass(frozen=True)
class Report:
    claims: list[Claim]
    notes: list[Note]
