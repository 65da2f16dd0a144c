"""The shape that every tool shares."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel


class Effect(StrEnum):
    READ = "read"
    IDEMPOTENT_WRITE = "idempotent_write"
    WRITE = "write"


@dataclass(frozen=True)
class Excerpt:
    """A source's own words. Each becomes one piece of evidence, so that it can be rejected alone."""

    source: str
    title: str
    text: str


@dataclass(frozen=True)
class Result:
    outcome: Literal["succeeded", "failed"]
    summary: str
    excerpts: tuple[Excerpt, ...] = ()


@dataclass(frozen=True)
class Question:
    """The action cannot finish until a person answers."""

    text: str


@dataclass(frozen=True)
class Context:
    sources: Mapping[str, str]
    rejected: Sequence[Excerpt] = ()

    def has_rejected(self, source: str, passage: str = "") -> bool:
        return any(item.source == source and passage in item.text for item in self.rejected)

    def without_rejected(self, source: str, text: str) -> str:
        lines = {line for item in self.rejected if item.source == source for line in item.text.splitlines()}
        for line in sorted(filter(str.strip, lines), key=len, reverse=True):
            text = re.sub(rf"(?<![A-Za-z\d]){re.escape(line)}(?![A-Za-z\d])", "", text)
        return text


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    effect: Effect
    arguments: type[BaseModel]
    run: Callable[[Any, Context], Result | Question]
