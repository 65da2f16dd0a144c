"""A run's history in words, and the check of its hash chain."""

import re

from agents.models import Acceptance, Event, Run, Status
from agents.wording import counted

_SENTENCES = {
    "run.created": "{actor} started the run under policy version {policy_version}.",
    "goal.revised": "{actor} made revision {revision} of the goal.",
    "source.added": "{actor} added the source {name}.",
    "artifact.changed": "The artifact is now {version}.",
    "evidence.added": "Evidence {key} was added.",
    "plan.written": "Plan {version} was written.",
    "action.intended": "Action {number}: {tool} (policy: {ruling}).",
    "action.finished": "Action {number} {outcome}: {summary}",
    "step.finished": "Step finished: {title}",
    "conclusion.written": "{author} wrote revision {revision} of the conclusion.",
    "criterion.changed": "Criterion {key} is now {state}.",
    "model.failed": "Trying again. {message}",
    "run.resumed": "{actor} resumed the run.",
    "run.cancelled": "{actor} cancelled the run.",
    "budget.topped_up": "{actor} topped up the budget for {budget}.",
}


def describe(event: Event) -> str:
    data, actor = event.data, re.sub("^holdgate:", "The ", event.actor)
    also = f" (also its {' and '.join(data['other_parts'])})" if data.get("other_parts") else ""
    match event.type:
        case "status.changed":
            return f"{Status(data['status']).label}. {data['reason']}".strip()
        case "verdict.given":
            return f"{actor}{also} gave {data['decision'] or 'no verdict'}. {data['reason']}".strip()
        case "acceptance.decided":
            return f"{Acceptance.Choice(data['decision']).label} by {actor}{also}. {data['reason']}".strip()
        case "model.called":
            tokens = counted(data["input_tokens"] + data["output_tokens"], "token")
            return f"{actor} called {data['model']}: {'about ' * data['estimated']}{tokens}."
    sentence = _SENTENCES[event.type].format(actor=actor, **data)
    return sentence[0].upper() + sentence[1:] if sentence.startswith("the ") else sentence


def changes_since(run: Run, digest: str) -> list[str]:
    """What has moved the digest since it was `digest`; nothing if it never was."""
    moves = run.events.exclude(digest="")
    seen = moves.filter(digest=digest).first() if re.fullmatch("[0-9a-f]{64}", digest) else None
    return [describe(event) for event in moves.filter(seq__gt=seen.seq)] if seen else []


def chain_is_intact(run: Run) -> bool:
    previous = ""
    for event in run.events.all():
        if event.hash != event.hash_after(previous):
            return False
        previous = event.hash
    return previous == run.event_hash
