"""The `tool_call` check: count the calls that a transcript shows, or that Holdgate's agents made."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from agents.contract.checks import ToolCallCheck
from agents.harness import family
from agents.harness.results import Result, equal, shown
from agents.models import Evidence, Outcome, Run, State
from agents.tools import Reach
from agents.wording import counted, listed, shortened

MOST_NAMED = 10


class Call(NamedTuple):
    name: str
    arguments: Any  # None if the transcript does not show them.
    outcome: str
    is_stale: bool = False


def is_from_a_transcript(item: Evidence) -> bool:
    return "call" in item.details or "asked" in item.details


def in_transcript(check: ToolCallCheck, evidence: Sequence[Evidence]) -> Result:
    """A transcript that is sent again, whole or trimmed, shows the same calls and not more."""
    own = [item for item in evidence if item.tool == check.tool and "call" in item.details]
    distinct = {(item.details["call"], item.sha256, item.outcome): item for item in reversed(own)}
    calls = [Call(item.key, item.details.get("arguments"), item.outcome) for item in distinct.values()]
    return _decide(check, calls[::-1])


def in_actions(check: ToolCallCheck, run: Run) -> Result:
    made = family.actions_for(run).exclude(outcome="").defer("output")
    if not made.exists():
        return Result(State.MISSING, "No tool has been called yet.", found=False)
    calls = [
        Call(
            action.named_for(run),
            action.arguments,
            action.outcome,
            action.reach == Reach.WORKSPACE
            and not action.changed_files
            and action.artifact_version != run.artifact_version,
        )
        for action in made.filter(tool=check.tool)
    ]
    return _decide(check, calls)


def _decide(check: ToolCallCheck, calls: list[Call]) -> Result:
    fitting = [call for call in calls if not check.arguments or _includes(call.arguments, check.arguments)]
    done = [call for call in fitting if call.outcome == Outcome.SUCCEEDED]
    unsure = [call for call in fitting if call.outcome not in (Outcome.SUCCEEDED, Outcome.FAILED)]
    unsure += [c for c in calls if c.arguments is None and c not in fitting and c.outcome != Outcome.FAILED]
    current = [call for call in done if not call.is_stale]
    tally = _tally(check, done)
    if check.max is not None and len(done) > check.max:
        return Result(State.UNMET, f"{tally} At most {check.max} may.")
    if len(done) + len(unsure) < check.min:
        reason = f"{tally} At least {check.min} must. {_near_miss(check, calls, done)}"
        return Result(State.UNMET, reason.strip(), found=bool(done))
    if len(done) < check.min or (check.max is not None and len(done) + len(unsure) > check.max):
        return Result(State.UNVERIFIABLE, f"{tally} It is not known what came of {_named(unsure)}.")
    if len(current) < check.min:
        return Result(State.STALE, f"{tally} The workspace has changed since.")
    return Result(State.MET, tally, found=bool(done))


def _tally(check: ToolCallCheck, done: list[Call]) -> str:
    wanted = shortened(json.dumps(check.arguments, ensure_ascii=False), 200)
    called = f"{check.tool} {wanted}" if check.arguments else check.tool
    if not done:
        return f"No call of {called} succeeded."
    return f"{counted(len(done), 'call')} of {called} succeeded: {_named(done)}."


def _named(calls: list[Call]) -> str:
    more = len(calls) - MOST_NAMED
    return listed([*(call.name for call in calls[:MOST_NAMED]), *[f"{more:,} more"] * (more > 0)])


def _near_miss(check: ToolCallCheck, calls: list[Call], done: list[Call]) -> str:
    """What the closest other call got wrong, which is what an agent needs to know."""
    others = {
        call.name: list(_differences(call.arguments, check.arguments, ""))
        for call in reversed(calls)
        if call not in done and (isinstance(call.arguments, dict) or not check.arguments)
    }
    if not others:
        return ""
    name = min(others, key=lambda name: len(others[name]))
    if not (check.arguments and others[name]):
        return f"The call in {name} failed."
    path, found, wanted = others[name][0]
    if found is _ABSENT:
        return f"There is no {path} in {name}."
    return f"In {name}, {path} is {shown(found)}, not {shown(wanted)}."


_ABSENT = object()


def _includes(given: Any, wanted: Any) -> bool:
    return next(_differences(given, wanted, ""), None) is None


def _differences(given: Any, wanted: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    """An object may have more keys than are wanted. A list must have the same items, in order."""
    if isinstance(wanted, dict) and isinstance(given, dict):
        for key in sorted(wanted):  # PostgreSQL keeps them in another order than SQLite.
            yield from _differences(given.get(key, _ABSENT), wanted[key], f"{path}.{key}" if path else key)
    elif isinstance(wanted, list) and isinstance(given, list) and len(given) == len(wanted):
        for index, (item, value) in enumerate(zip(given, wanted, strict=True)):
            yield from _differences(item, value, f"{path}.{index}")
    elif given is _ABSENT or not equal(given, wanted):
        yield path, given, wanted
