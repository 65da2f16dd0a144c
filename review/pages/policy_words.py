"""A policy's parts as sentences, and what differs between two policies."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from pydantic import BaseModel

from agents.contract import Check, CriterionIn, checks
from agents.policy import RISKS, Policy, Rule
from agents.policy.rules import SUBJECTS
from agents.wording import listed

DECISIONS = {"allow": "Allow", "ask": "Ask about", "deny": "Deny"}
EFFECTS = {"any": "all calls", "reads": "reads", "writes": "writes"}
REACHES = {"any": "anywhere", "workspace": "in the workspace", "outside": "outside"}
THOUGHT = {
    "direct": "Direct",
    "low": "Low",
    "high": "High",
    "self_check": "Self-check",
    "evaluator": "Evaluator",
}
_TONES = {"Added": "good", "Removed": "bad", "Revoked": "bad", "Restored": "good"}


class Difference(NamedTuple):
    kind: str
    text: str

    @property
    def tone(self) -> str:
        return _TONES.get(self.kind, "busy")


def differences(old: Policy, new: Policy) -> list[Difference]:
    return [
        *_of_rules(old.rules, new.rules),
        *_of_lists(old.revoked_tools, new.revoked_tools, "The tool {}", ("Revoked", "Restored")),
        *_of_settings(old, new),
        *_of_lists(_criteria(old), _criteria(new), "Mandatory {}"),
        *_of_lists(old.private_hosts, new.private_hosts, "The private host {}"),
        *(
            Difference("Changed", f"Sandbox. {title}: {how}")
            for title, how in _changed(old.sandbox, new.sandbox)
        ),
    ]


def rule_in_words(rule: Rule) -> str:
    tools = "any tool" if rule.tool == ("*",) else listed(rule.tool, "or")
    parts = [f"{DECISIONS[rule.decision]} {EFFECTS[rule.effect]} by {tools}"]
    if rule.reach != "any":
        parts.append(f" {REACHES[rule.reach]}")
    if conditions := [f"the {s} matches {_one_of(getattr(rule, s))}" for s in SUBJECTS if getattr(rule, s)]:
        parts.append(f" if {' and '.join(conditions)}")
    if rule.risks != RISKS:
        parts.append(f", {_at(rule.risks)}")
    return "".join(parts) + (f". Note: {rule.note}" if rule.note else ".")


def check_in_words(check: Check | None) -> str:
    match check:
        case checks.CommandCheck():
            return f"met if the command “{check.command}” exits 0"
        case checks.TestCheck():
            return f"met if the test “{check.name}” passes"
        case checks.ContainsCheck():
            return f"met if the evidence contains “{check.text}”"
        case checks.JsonCheck():
            return f"met if “{check.path}” is {json.dumps(check.equals, ensure_ascii=False)} in JSON evidence"
        case checks.OutcomeCheck():
            return "met if its evidence succeeded"
        case checks.HumanCheck():
            return "ticked by a reviewer"
    return "judged from the evidence"


def criteria_with_risks(policy: Policy) -> list[tuple[CriterionIn, list[str]]]:
    found: dict[str, tuple[CriterionIn, list[str]]] = {}
    for risk in RISKS:
        for criterion in policy.for_risk(risk).criteria:
            found.setdefault(criterion.model_dump_json(), (criterion, []))[1].append(risk)
    return sorted(found.values(), key=lambda pair: pair[0].key)


def _criteria(policy: Policy) -> list[str]:
    return [
        f"{_at(risks)}: “{criterion.text}” ({criterion.key}), {check_in_words(criterion.check)}"
        for criterion, risks in criteria_with_risks(policy)
    ]


def _of_rules(old: Sequence[Rule], new: Sequence[Rule]) -> Iterator[Difference]:
    """Rules that only shift, because another came or went above them, are not mentioned."""
    gone, come = dict(enumerate(old, 1)), dict(enumerate(new, 1))
    for was, now, length in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
        for offset in range(1, length + 1):
            del gone[was + offset], come[now + offset]
    arrivals = []
    for number, rule in come.items():
        if source := next((place for place, other in gone.items() if other == rule), None):
            del gone[source]
            arrivals.append(Difference("Moved", f"Rule {source} is now rule {number}: {rule_in_words(rule)}"))
        else:
            arrivals.append(Difference("Added", f"Rule {number}: {rule_in_words(rule)}"))
    yield from (
        Difference("Removed", f"Rule {number}: {rule_in_words(rule)}") for number, rule in gone.items()
    )
    yield from arrivals


def _of_lists(
    old: Sequence[str], new: Sequence[str], sentence: str, kinds: tuple[str, str] = ("Added", "Removed")
) -> Iterator[Difference]:
    yield from (Difference(kinds[1], sentence.format(item)) for item in old if item not in new)
    yield from (Difference(kinds[0], sentence.format(item)) for item in new if item not in old)


def _of_settings(old: Policy, new: Policy) -> Iterator[Difference]:
    risks = defaultdict(list)
    for risk in RISKS:
        for change in _changed(old.for_risk(risk), new.for_risk(risk)):
            risks[change].append(risk)
    return (Difference("Changed", f"{title}, {_at(where)}: {how}") for (title, how), where in risks.items())


def _changed(old: BaseModel, new: BaseModel) -> Iterator[tuple[str | None, str]]:
    for (name, was), (_, now) in zip(old, new, strict=True):
        if was != now and name != "criteria":
            yield type(old).model_fields[name].title, f"{_shown(was)} → {_shown(now)}"


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return THOUGHT[value].lower()
    return "no limit" if value is None else f"{value:,}"


def _at(risks: Sequence[str]) -> str:
    return "at every risk" if len(risks) == len(RISKS) else f"at {listed(risks)} risk"


def _one_of(patterns: Iterable[str]) -> str:
    return listed((f"“{pattern}”" for pattern in patterns), "or")
