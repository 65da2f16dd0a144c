"""How each state reads. A sign and a word go with every colour."""

from dataclasses import dataclass

from agents.gap import Basis, Label
from agents.models import AGENTS_TURN, Action, Claim, Outcome, Run, Standing, State, Status


@dataclass(frozen=True)
class Look:
    tone: str
    sign: str
    word: str

    def __str__(self) -> str:
        return f"{self.sign}\u00a0{self.word}"


_STATES: dict[str, Look] = {
    State.MET: Look("good", "✓", "Met"),
    State.UNMET: Look("bad", "✕", "Not met"),
    State.MISSING: Look("bad", "✕", "No evidence"),
    State.STALE: Look("bad", "↺", "Stale"),
    State.UNVERIFIABLE: Look("warn", "?", "Unverifiable"),
    State.UNCONFIRMED: Look("plain", "○", "Unconfirmed"),
    State.WAIVED: Look("override", "△", "Waived"),
}
_FAULTS: dict[str, Look] = {
    Label.UNSUPPORTED: Look("bad", "✕", "Unsupported"),
    Label.CONTRADICTED: Look("bad", "✕", "Contradicted"),
    Label.OVERCLAIM: Look("bad", "▲", "Too strong"),
    Label.UNDERCLAIM: Look("bad", "▼", "Too weak"),
}
_OUTCOMES: dict[str, Look] = {
    "": Look("busy", "●", "Under way"),
    Outcome.SUCCEEDED: Look("good", "✓", "Succeeded"),
    Outcome.FAILED: Look("bad", "✕", "Failed"),
    Outcome.PENDING: Look("warn", "…", "Pending"),
    Outcome.UNVERIFIABLE: Look("warn", "?", "Unverifiable"),
    Outcome.UNKNOWN: Look("warn", "?", "Unknown"),
}
_STATUSES: dict[str, tuple[str, str]] = {
    **dict.fromkeys(AGENTS_TURN, ("busy", "●")),
    Status.NEEDS_REVIEW: ("warn", "?"),
    Status.NEEDS_INPUT: ("warn", "?"),
    Status.NEEDS_APPROVAL: ("warn", "?"),
    Status.PAUSED: ("plain", "‖"),
    Status.NEEDS_ACCEPTANCE: ("busy", "→"),
    Status.BLOCKED: ("bad", "■"),
    Status.ACCEPTED: ("good", "✓"),
    Status.REJECTED: ("bad", "✕"),
}


def standing_look(standing: Standing) -> Look:
    if standing.state == State.MISSING and standing.reopened_over is not None:
        return Look("bad", "↺", "Reopened")
    if standing.state == State.MISSING and not (standing.run.can_answer or standing.run.has_ended):
        return Look("plain", "○", "Not yet")
    return _STATES[standing.state]


def claim_look(claim: Claim) -> Look:
    """Word statistics are never shown as a fault, nor as proof."""
    if claim.basis != Basis.ESTIMATED:
        return _FAULTS.get(claim.label, Look("good", "✓", "Supported"))
    return Look("warn", "?", "Check this") if claim.is_flagged else Look("good", "✓", "Wording found")


def action_look(action: Action) -> Look:
    if action.awaits_approval:
        return Look("warn", "?", "Waits for approval")
    if action.ruling == Action.Ruling.DENY or action.approval == Action.Approval.DENIED:
        return Look("bad", "⊘", "Denied")
    return _OUTCOMES[action.outcome]


def state_look(state: str) -> Look:
    return _STATES[state]


def outcome_look(outcome: str) -> Look:
    return _OUTCOMES[outcome]


def status_look(run: Run) -> Look:
    return Look(*_STATUSES.get(run.status, ("plain", "○")), run.get_status_display())
