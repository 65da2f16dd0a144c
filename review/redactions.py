"""Redacting evidence, and seeing first what would go."""

from dataclasses import dataclass
from typing import Any

from agents import harness
from agents.contract import RedactionIn
from agents.harness import Redaction
from agents.models import Account, Run
from review import access, signing
from review.reading import consistent_read
from review.verify import seals


@dataclass(frozen=True)
class Done:
    redaction: Redaction
    wiped: bool


def preview(run: Run, given: RedactionIn, *, actor: Account) -> Redaction:
    access.require_redactor(actor, run.project)
    with consistent_read():
        return Redaction(run, given)


def redact(run: Run, given: RedactionIn, *, actor: Account) -> Done:
    access.require_redactor(actor, run.project)
    key = signing.private_key()

    def seal(each: Run, told: dict[str, Any]) -> dict[str, Any]:
        return seals.make(key, str(each.id), actor.username, told)

    return Done(harness.redact_with_copies(run, given, actor=actor, seal=seal), harness.wipe_if_due())
