"""Whether an action may run. Nothing that a model or a source says is an input here."""

from dataclasses import dataclass

from agents.policy.schema import Policy
from agents.tools import Effect, Tool


@dataclass(frozen=True)
class Ruling:
    allowed: bool
    reason: str


def rule_on(tool: Tool, policy: Policy) -> Ruling:
    if tool.name in policy.denied_tools:
        return Ruling(False, f"The project's policy denies {tool.name}.")
    if tool.effect is not Effect.READ:
        return Ruling(False, "The project's policy allows only tools that read.")
    return Ruling(True, "It only reads.")
