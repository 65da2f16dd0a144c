"""Work out where each criterion stands."""

from collections.abc import Sequence

from agents.contract import parse_check
from agents.contract.checks import CommandCheck, HumanCheck, ToolCallCheck
from agents.harness import caching, checks, ledger, senders, tool_calls
from agents.harness.change import HARNESS, Change
from agents.harness.columns import Before
from agents.harness.parts import other_parts
from agents.harness.results import Result
from agents.hashing import hash_json
from agents.models import Account, Criterion, Evidence, Outcome, Provenance, Run, Standing, State, Status

Mark = Standing.Mark


@caching.kept
def standings(run: Run) -> dict[str, Standing]:
    return {standing.key: standing for standing in run.standings.select_related("criterion")}


def refresh(change: Change) -> dict[str, Standing]:
    """Call after anything that a criterion rests on has changed."""
    held, found = ledger.of(change.run), standings(change.run)
    for standing in found.values():
        state, before = standing.state, Before(standing)
        if _is_marked_by_an_author(standing, change.run):
            standing.mark = standing.mark_reason = ""
        _settle(standing, held.live_for(standing.criterion, _bears_on), change.run)
        before.save_changes()
        if standing.state != state:
            change.record("criterion.changed", actor=HARNESS, key=standing.key, state=standing.state)
    return found


def afresh(criterion: Criterion, live: Sequence[Evidence], run: Run) -> Standing:
    """Where it stands on this evidence alone, whatever anyone has said of it. Never saved."""
    standing = Standing(run=run, criterion=criterion)
    _settle(standing, [item for item in live if _bears_on(item, criterion)], run)
    return standing


def mark(standing: Standing, kind: Standing.Mark, reason: str, by: Account | None = None) -> None:
    standing.mark, standing.mark_reason, standing.marked_by = kind, reason, by
    if kind == Mark.CONFIRMED:
        standing.reopened_over = None
    standing.save()


def reopen(standing: Standing) -> None:
    """Everything that it has had so far was not enough, so sending any of it again is nothing new."""
    held = standing.run.evidence.select_related("attested_by").defer("text")
    standing.reopened_over = [item.fingerprint for item in held if _bears_on(item, standing.criterion)]
    standing.mark = standing.mark_reason = ""
    standing.save()


def _is_marked_by_an_author(standing: Standing, run: Run) -> bool:
    """A reviewer who has since become an author no longer vouches for the work."""
    reviewer = standing.marked_by if standing.mark and run.rules.separate_people else None
    return reviewer is not None and "author" in other_parts(run, reviewer, "reviewer")


def holds_on(standing: Standing, keys: list[str]) -> bool:
    """Whether it could be met by this part of its evidence alone."""
    check = parse_check(standing.criterion.check_spec)
    if not keys or check is None or isinstance(check, HumanCheck):
        return bool(keys)
    evidence = list(standing.run.evidence.filter(superseded=False, key__in=keys))
    # An ended run's criteria stand on what has since been redacted, which no check can read again.
    return any(item.redacted_at for item in evidence) or checks.decide(check, evidence).state == State.MET


def met_only_by_attachments(run: Run, by: Account | None = None) -> list[Standing]:
    attached = run.evidence.filter(details__attached=True, **({"attested_by": by} if by else {}))
    keys = set(attached.values_list("key", flat=True))
    met = (
        [s for s in standings(run).values() if s.state == State.MET and s.criterion.check_type != "human"]
        if keys
        else []
    )
    return [
        s for s in met if keys & set(s.evidence) and not holds_on(s, [k for k in s.evidence if k not in keys])
    ]


def is_flaky(standing: Standing) -> bool:
    return standing.met_by_code and standing.run.artifact_version in standing.failed_on


def _bears_on(item: Evidence, criterion: Criterion) -> bool:
    return senders.is_believed(item, criterion) and _is_about(item, criterion)


def _is_about(item: Evidence, criterion: Criterion) -> bool:
    if criterion.check_spec and criterion.check_type == "tool_call":
        # Any part of a transcript shows that there is one, in which a call can be absent.
        is_own = item.provenance == Provenance.OBSERVED and item.tool == criterion.check_spec["tool"]
        return is_own or tool_calls.is_from_a_transcript(item)
    if item.redacted_at:  # But not above: a call whose result was redacted was still made.
        return False
    if criterion.check_type == "outcome":
        return criterion.key in item.criteria
    if criterion.check_spec and criterion.check_type == "command":
        return checks.is_from_a_check(item) and item.details.get("command") == criterion.check_spec["command"]
    if criterion.check_type == "test" and not item.run.outside:
        # A report that Holdgate's agents read in a file, wrote or were told of says nothing of the artifact.
        return checks.is_from_a_check(item) and "report" in item.details
    if item.tool == "diff" and item.provenance == Provenance.OBSERVED:
        # It is never open to all. And it holds removed lines too, which code would find.
        return criterion.key in item.criteria and criterion.check_type in ("", "human")
    if item.tool and item.outcome == Outcome.FAILED and not item.criteria:
        return False  # A failed call in a transcript: its error message supports nothing.
    has_content = bool(item.content_hash or (item.criteria and item.outcome))
    return has_content and (criterion.key in item.criteria or not item.criteria)


def _settle(standing: Standing, evidence: Sequence[Evidence], run: Run) -> None:
    criterion = standing.criterion
    current = [item for item in evidence if not item.is_stale]
    stale = [item for item in evidence if item.is_stale] if len(current) < len(evidence) else []
    result = _from_evidence(criterion, current, stale, run)
    rests_on = {item.fingerprint for item in current}
    if criterion.check_spec and criterion.check_type == "tool_call":
        # Its reason counts the calls, of which two may have given the same result.
        current = [item for item in current if item.tool == criterion.check_spec["tool"]]
        rests_on = {result.reason, *(item.fingerprint for item in current)}
    basis = hash_json([criterion.content, sorted(rests_on), run.artifact_version])
    if basis != standing.basis:
        standing.basis, standing.mark, standing.mark_reason = basis, "", ""
    if standing.reopened_over is not None and _has_news(standing, current):
        standing.reopened_over = None
    if _has_failed(criterion, result, run) and run.artifact_version not in standing.failed_on:
        standing.failed_on.append(run.artifact_version)
    standing.state, standing.reason, _ = _with_decisions(standing, result)
    standing.evidence = [item.key for item in current]


def _has_failed(criterion: Criterion, result: Result, run: Run) -> bool:
    """Not while an agent is still gathering, nor for a call that has yet to be made."""
    was_sent = run.outside and (result.found or run.stage != Status.NEEDS_RESUBMISSION)
    was_offered = was_sent or run.status == Status.EVALUATING or criterion.check_type == "command"
    return result.state == State.UNMET and was_offered and criterion.check_type != "tool_call"


def _has_news(standing: Standing, current: list[Evidence]) -> bool:
    """Evidence that is open to all is no news to a check that finds nothing in it."""
    new = [item for item in current if item.fingerprint not in (standing.reopened_over or ())]
    check = parse_check(standing.criterion.check_spec)
    if not new or check is None or isinstance(check, HumanCheck):
        return bool(new)
    return any(item.criteria for item in new) or checks.decide(check, new).found


def _from_evidence(criterion: Criterion, current: list[Evidence], stale: list[Evidence], run: Run) -> Result:
    check = parse_check(criterion.check_spec)
    if isinstance(check, HumanCheck):
        return Result(State.UNCONFIRMED, "A reviewer must tick this.")
    if isinstance(check, CommandCheck) and run.outside:
        return Result(State.UNVERIFIABLE, "Work done elsewhere has no workspace to run the command in.")
    if isinstance(check, ToolCallCheck) and not run.outside and senders.believes_holdgate(criterion):
        return tool_calls.in_actions(check, run)
    if not current:
        return _stale(stale) if stale else _missing(criterion)
    if check is None:
        return Result(State.UNCONFIRMED, "There is evidence, and nobody has judged it.")
    result = checks.decide(check, current)
    # Documents that are open to every criterion must not hide that the check's own evidence is old.
    if (
        result.state != State.MET
        and not result.found
        and stale
        and not any(item.criteria for item in current)
    ):
        return _stale(stale) if checks.decide(check, stale).found else result
    return result


def _missing(criterion: Criterion) -> Result:
    is_of_calls = criterion.check_type == "tool_call"
    lacking = "No transcript shows which tools were called." if is_of_calls else "No evidence bears on it."
    return Result(State.MISSING, f"{lacking} {senders.demand(criterion)}".strip())


def _stale(evidence: list[Evidence]) -> Result:
    old, new = evidence[-1].artifact_version, evidence[-1].run.artifact_version
    if evidence[-1].run.has_workspace:
        old, new = old[:7], new[:7]
    made_on = f"artifact {old}" if old else "an artifact with no version"
    return Result(State.STALE, f"Its evidence is for {made_on}, and the artifact is now {new}.")


def _with_decisions(standing: Standing, result: Result) -> Result:
    if standing.mark == Mark.WAIVED:
        return Result(State.WAIVED, f"{standing.mark_reason} {result.reason}")
    if standing.reopened_over is not None:
        return Result(State.MISSING, "It was reopened, and no new evidence has come.")
    if standing.mark and result.state == State.UNCONFIRMED:
        return Result(State.MET, standing.mark_reason)
    return result
