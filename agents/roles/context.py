"""The executor's prompt, rebuilt from stored state so that it fits the window however long the run.

The same history always gives the same prompt. Old turns shrink in one go when the room runs out, rather
than one with each call, so between those moments each request begins with the last: providers cache that.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from agents.llm import Call, Choice, Model, Prompt, Turn
from agents.roles.prompting import render, render_part
from agents.roles.snapshot import ActionView, Guidance, Snapshot

UNDO = "how_to_undo"
LONGEST_OUTPUT = 16_000
SHORTEST_OUTPUT = 200
LONGEST_OLD_ARGUMENT = 200

Group = list[ActionView]


def build(snapshot: Snapshot, model: Model, offered: Sequence[Choice]) -> Prompt:
    opening = _opening(snapshot, model, offered)
    history = _History(snapshot, model.room(opening, offered))
    return replace(opening, turns=history.turns())


def _opening(snapshot: Snapshot, model: Model, offered: Sequence[Choice]) -> Prompt:
    """It leaves at least half the room to the step itself, by recalling less of what came before."""
    half = model.room(Prompt("", ""), offered) // 2
    told = [item for item in snapshot.guidance if not _is_within_step(item, snapshot)]
    for recalled in (20, 8, 3, 0):
        prompt = render("executor", run=snapshot, told=told, recalled=recalled)
        if model.room(prompt, offered) >= half:
            break
    return prompt


def _is_within_step(item: Guidance, snapshot: Snapshot) -> bool:
    began = snapshot.actions[0].number if snapshot.actions else None
    return item.step == snapshot.step.id and began is not None and item.after_action >= began


class _History:
    def __init__(self, snapshot: Snapshot, room: int) -> None:
        self._room = room
        self._groups = [list(group) for _, group in groupby(snapshot.actions, lambda action: action.turn)]
        self._told = [item for item in snapshot.guidance if _is_within_step(item, snapshot)]

    def turns(self) -> tuple[Turn, ...]:
        """Replay the step: turns before `dropped` are left out, and those before `shrunk` are summaries."""
        full = [self._in_full(group) for group in self._groups]
        short = [self._turn(group, limit=0, is_old=True) for group in self._groups]
        full_tokens, short_tokens = [turn.tokens for turn in full], [turn.tokens for turn in short]
        dropped = shrunk = 0

        def size(end: int) -> int:
            return sum(t.tokens for t in self._left_out(dropped)) + sum(
                short_tokens[dropped:shrunk] + full_tokens[shrunk:end]
            )

        for end in range(1, len(full) + 1):
            if size(end) > self._room:
                while size(end) > self._room // 2 and shrunk < end - 1:
                    shrunk += 1
                while dropped < shrunk and (
                    sum(short_tokens[dropped:shrunk]) > self._room // 4 or size(end) > self._room
                ):
                    dropped += 1
        return (*self._left_out(dropped), *short[dropped:shrunk], *full[shrunk:])

    def _left_out(self, count: int) -> list[Turn]:
        if not count:
            return []
        first, last = self._groups[0][0], self._groups[count - 1][-1]
        note = (
            f"Your calls {first.handle} to {last.handle} are no longer shown. read_output has their results."
        )
        told = [item for item in self._told if item.after_action <= last.number]
        return [Turn((), (), f"{note}\n{render_part('guidance', told, self._room // 8)}".strip())]

    def _in_full(self, group: Group) -> Turn:
        """With as much output as lets it take three quarters of the room."""
        limit, most = LONGEST_OUTPUT, self._room * 3 // 4
        while (turn := self._turn(group, limit)).tokens > most and limit > SHORTEST_OUTPUT:
            limit = limit * 3 // 4
        return turn if turn.tokens <= most else self._turn(group, limit, is_old=True)

    def _turn(self, group: Group, limit: int, *, is_old: bool = False) -> Turn:
        words = max(limit, SHORTEST_OUTPUT)
        calls = tuple(_call(action, is_old) for action in group)
        results = tuple(render_part("result", action, _cut(action, limit), words) for action in group)
        told = [item for item in self._told if group[0].number <= item.after_action <= group[-1].number]
        return Turn(calls, results, render_part("guidance", told, words) if told else "")


def _call(action: ActionView, is_old: bool) -> Call:
    arguments = {**action.arguments, **({UNDO: action.undo} if action.undo else {})}
    return Call(action.tool, _abridged(arguments) if is_old else arguments, action.replay)


def _abridged(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _abridged(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_abridged(item) for item in value[:10]]
    is_long = isinstance(value, str) and len(value) > LONGEST_OLD_ARGUMENT
    return f"{value[:LONGEST_OLD_ARGUMENT]}… (the rest is no longer shown)" if is_long else value


def _cut(action: ActionView, limit: int) -> str:
    """The start and the end, since a command's verdict comes last."""
    text = action.output
    if len(text) <= limit or not limit:
        return text[:limit]
    head, tail = limit * 2 // 3, limit // 3
    gap = f"(Cut here. read_output with handle {action.handle} and start {head} goes on, of {len(text)}.)"
    return f"{text[:head]}\n{gap}\n{text[-tail:]}"
