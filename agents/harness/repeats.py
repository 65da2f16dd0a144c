"""A submission that was sent before: under the same Idempotency-Key, or with the same content."""

from agents.contract import SubmissionIn
from agents.errors import Conflict
from agents.harness import transitions
from agents.harness.change import Change
from agents.harness.redacting import markers
from agents.hashing import hash_json
from agents.models import Account, Run, Status, Verdict

_CONTENT = ("evidence.added", "artifact.changed")
_JUDGED = ("conclusion.written", "verdict.given", "evidence.attached")


def is_a_retry(run: Run, submission: SubmissionIn, sender: Account, key: str) -> bool:
    """Takes the key if it is new. Call it under the run's lock."""
    if not key:
        return False
    # Leaving a field out is not the same as sending null.
    content = hash_json(submission.model_dump(mode="json", exclude_unset=True))
    used, is_new = run.submission_keys.get_or_create(
        sender=sender, key=key, defaults={"request_hash": content}
    )
    if used.request_hash != content:
        detail = "This Idempotency-Key was already used for a submission with other content."
        raise Conflict(detail, code="idempotency_key_reused")
    return not is_new


def changes_nothing(run: Run, conclusion: str) -> bool:
    """Whether this conclusion, on the evidence as it was stored, is what was last put up to be judged."""
    if run.conclusion is None or run.conclusion.text != markers.as_blanked(run, conclusion):
        return False
    # A reviewer may have dismissed the very fault that sent the work back.
    marks = ["claim.marked"] if run.stage == Status.NEEDS_RESUBMISSION else []
    last = run.events.filter(type__in=[*_CONTENT, *marks, *_JUDGED]).values_list("type", flat=True).last()
    return last in _JUDGED and (
        run.verdict is not None or run.verdict_withheld or run.stage == Status.EVALUATING
    )


def keep_the_verdict(change: Change) -> None:
    """An agent that answers its feedback with the same work uses up a round, and so reaches a person."""
    run, verdict = change.run, change.run.verdict
    change.record("submission.repeated")
    if run.status != Status.NEEDS_RESUBMISSION or verdict is None:
        change.overtakes = False
    elif verdict.by == Verdict.By.HUMAN:
        change.move(Status.NEEDS_REVIEW, "A person sent this work back, and it came again unchanged.")
    else:
        transitions.move_on(change, verdict)
