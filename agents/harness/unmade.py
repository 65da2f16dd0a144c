"""An outside write that did not happen is evidence too, so that another call's success cannot cover it."""

from agents.models import Action, Evidence, Outcome, Provenance


def with_its_outcome(action: Action, outcome: str, summary: str, found: list[Evidence]) -> list[Evidence]:
    keys = _outcome_criteria(action)
    if keys and outcome == Outcome.FAILED:
        title = f"Action {action.number} ({action.tool}) did not happen"
        item = Evidence(key=_key(action, keys), title=title, text="", outcome=outcome, criteria=keys)
        item.provenance, item.details = Provenance.OBSERVED, {"why": summary}
        return [item]
    if keys and outcome == Outcome.SUCCEEDED and found:
        # Taking the failure's key supersedes it.
        failed = action.run.evidence.filter(key=_key(action, keys), superseded=False, outcome=Outcome.FAILED)
        found[0].key = _key(action, keys) if failed.exists() else ""
    return found


def _outcome_criteria(action: Action) -> list[str]:
    if not (action.writes_outside and action.step):
        return []
    served = action.run.goal.criteria.filter(key__in=action.step.criteria)
    return [criterion.key for criterion in served if criterion.check_type == "outcome"]


def _key(action: Action, keys: list[str]) -> str:
    """Only a failure may be superseded, so once a success holds a key, the next failure takes a new one."""
    stem = f"{keys[0]}-{action.tool}-"
    held = action.run.evidence.filter(key__startswith=stem, outcome=Outcome.SUCCEEDED)
    return f"{stem}{held.count() + 1}"
