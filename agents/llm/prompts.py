"""What a model is told: its instructions, its task, and the tool calls that it has made so far."""

import json
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from agents.llm.types import estimate_tokens

# A message's role, its id and what a chat template puts around it.
FRAME_TOKENS = 20


def compact(value: object, *, sort_keys: bool = False) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys)


@dataclass(frozen=True)
class Call:
    """A checked tool call. `replay` is JSON to be stored with it and handed back unread."""

    name: str
    arguments: dict[str, Any]
    replay: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def arguments_text(self) -> str:
        """Sorted, so that it reads the same after a database has reordered the keys."""
        return compact(self.arguments, sort_keys=True)

    @property
    def as_action(self) -> str:
        """As a model without tools is asked to write it."""
        return f'{{"action":{{"tool":{compact(self.name)},"arguments":{self.arguments_text}}}}}'


@dataclass(frozen=True)
class Turn:
    """The calls of one reply, the result of each, and anything that the model is told afterwards."""

    calls: tuple[Call, ...]
    results: tuple[str, ...]
    note: str = ""

    def __post_init__(self) -> None:
        if len(self.calls) != len(self.results):
            raise ValueError(f"A turn has {len(self.calls)} calls and {len(self.results)} results.")

    @cached_property
    def tokens(self) -> int:
        texts = [*(call.as_action for call in self.calls), *self.results, *filter(None, [self.note])]
        extras = [call.replay.get("call") for call in self.calls]
        extras.append(next(filter(None, (call.replay.get("message") for call in self.calls)), None))
        replayed = sum(estimate_tokens(compact(fields)) for fields in extras if fields)
        return replayed + sum(estimate_tokens(text) + FRAME_TOKENS for text in texts)


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    turns: tuple[Turn, ...] = ()

    @cached_property
    def tokens(self) -> int:
        opening = estimate_tokens(self.system) + estimate_tokens(self.user)
        return opening + sum(turn.tokens for turn in self.turns)

    def noting(self, note: str) -> "Prompt":
        return replace(self, turns=(*self.turns, Turn((), (), note)))
