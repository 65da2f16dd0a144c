"""An admin redacts evidence. An open run is judged again without it; an ended one stays as it ended."""

from collections.abc import Callable
from typing import Any

from django.utils import timezone

from agents.chain import REDACTED
from agents.contract import RedactionIn
from agents.errors import Conflict, Invalid
from agents.harness import actions, calls, claims, criteria, goals, history, prompts
from agents.harness.change import Change, by_account, writing
from agents.harness.redacting import markers, wiping
from agents.harness.redacting.edits import Redaction
from agents.hashing import hash_json, hash_text
from agents.models import Account, AuditWords, Event, Run
from agents.wording import counted

# Signs what the redaction's event says.
Seal = Callable[[dict[str, Any]], dict[str, Any]]


def redact(run: Run, given: RedactionIn, *, actor: Account, seal: Seal) -> Redaction:
    """Call `wipe_if_due` afterwards, outside any transaction."""
    if not given.reason:
        raise Invalid("reason", "Give a reason. It stays on the record.", code="reason_needed")
    with writing():
        # No call may run with blanked arguments. What this stores is searched with the rest.
        with by_account(run, actor) as change:
            was_interrupted = bool(actions.open_actions(change.run))
            actions.abandon_open(change)
        with by_account(run, actor) as change:
            redaction = Redaction(change.run, given)
            _require_sensible(redaction, given)
            reason = redaction.pieces.blanker.text(given.reason)
            _apply(change, redaction, reason, actor, seal)
            if not change.run.has_ended and (was_interrupted or _was_relied_on(redaction)):
                _go_back(change, redaction)
        _log_reason(change.run, reason)
        wiping.ask()
    return redaction


def _require_sensible(redaction: Redaction, given: RedactionIn) -> None:
    if not (redaction.pieces.taken or given.strings):
        detail = f"“{given.evidence}” is already redacted. To blank more of the run, name the strings."
        raise Conflict(detail, code="already_redacted")
    if (count := len(redaction.pieces.others)) > given.confirm:
        detail = f"That would also take {counted(count, 'other piece')} of evidence. Confirm it to go on."
        raise Conflict(detail, code="redaction_unconfirmed", others=count)


def _apply(change: Change, redaction: Redaction, reason: str, actor: Account, seal: Seal) -> None:
    told = _told(redaction)
    for edit in redaction.edits:
        type(edit.row)._base_manager.filter(pk=edit.row.pk).update(**edit.values)
    _retell(change.run, redaction.events)
    _leave_markers(redaction, reason, actor)
    change.run.refresh_from_db()
    change.run.picks, change.run.draft = {}, ""
    change.run.judgements.all().delete()  # They quote the evidence.
    if change.run.model_calls.exists():
        prompts.drop(change.run)
        change.record(calls.DROPPED)
    change.record(REDACTED, **told, seal=seal(told))


def _told(redaction: Redaction) -> dict[str, Any]:
    """No redaction can rewrite this event, so it holds no words, not even the reason."""
    taken = redaction.pieces.taken
    return {
        "keys": list(dict.fromkeys(item.key for item in taken or [redaction.pieces.chosen])),
        "sha256": list(dict.fromkeys(item.sha256 for item in taken)),
        "conclusions": [
            {"revision": row.revision, "sha256": hash_text(row.text), "now": hash_text(text)}
            for row, text in redaction.conclusions.items()
        ],
        "rewritten": {str(event.seq): hash_json(data) for event, data in redaction.events.items()},
    }


def _retell(run: Run, rewritten: dict[Event, dict[str, Any]]) -> None:
    """The audit log's sentences are made from events."""
    events = {event.hash: event for event in rewritten}
    for words in AuditWords.objects.filter(run=run).select_related("entry"):
        if event := events.get(words.entry.event_hash):
            event.data = rewritten[event]
            words.text = history.describe(event)
            words.save()


def _leave_markers(redaction: Redaction, reason: str, actor: Account) -> None:
    now = timezone.now()
    for item in redaction.pieces.taken:
        item.redacted_at, item.redacted_by, item.redaction_reason = now, actor, reason
        item.redacted_call = "" if redaction.pieces.is_telling(item) else markers.call_hash(item)
        markers.erase(item)
        item.save()


def _was_relied_on(redaction: Redaction) -> bool:
    was_live = any(not (item.superseded or item.rejected) for item in redaction.pieces.taken)
    return was_live or redaction.run.conclusion in redaction.conclusions


def _go_back(change: Change, redaction: Redaction) -> None:
    run = change.run
    if run.conclusion:
        gone = [item.key for item in redaction.pieces.taken if not item.superseded]
        claims.store_keeping_judged(run.conclusion, claims.examine(run), gone)
    if run.outside and not run.conclusion:
        criteria.refresh(change)
        return
    status = goals.where_to_resume(change)
    change.lapse_verdict()
    change.move(status, "Evidence was redacted.")


def _log_reason(run: Run, reason: str) -> None:
    words = AuditWords.objects.filter(run=run, entry__type=REDACTED).latest("entry_id")
    words.text = f"{words.text} {reason}"
    words.save()
