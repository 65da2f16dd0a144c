"""What an outside agent must send to meet a criterion, in plain words."""

import json
from typing import assert_never

from agents.contract import CriterionIn, checks
from agents.harness import senders
from agents.models import Criterion


def how_to_meet(criterion: CriterionIn) -> str:
    demand = senders.demand(Criterion(evidence_from=criterion.evidence_from))
    return f"{_by_check(criterion)} {demand}".strip()


def _by_check(criterion: CriterionIn) -> str:
    naming = f"evidence with {_json(criterion.key)} in its `criteria`"
    match check := criterion.check:
        case None:
            return f"Send {naming} that shows it. A model or a reviewer judges it."
        case checks.OutcomeCheck():
            return f"Send {naming} and its `outcome`. All such evidence must have succeeded."
        case checks.TestCheck():
            return f"Send a JUnit XML report, whole, in which the test {_json(check.name)} passed."
        case checks.ContainsCheck():
            return f"Send evidence whose text contains exactly {_json(check.text)}."
        case checks.JsonCheck():
            return f"Send evidence whose text is JSON with {_json(check.equals)} at {_json(check.path)}."
        case checks.ToolCallCheck():
            return _of_calls(check)
        case checks.HumanCheck():
            return f"Only a reviewer can tick it. Send {naming} that helps them decide."
        case checks.CommandCheck():
            return (
                f"Holdgate cannot run {_json(check.command)} on work done elsewhere, so a reviewer decides. "
                "Run it yourself, and send its output for them to see."
            )
        case _:
            assert_never(check)


def _of_calls(check: checks.ToolCallCheck) -> str:
    limits = f"at least {check.min}" + (f" and at most {check.max}" if check.max is not None else "")
    including = f" with arguments that include {_json(check.arguments)}" if check.arguments else ""
    return (
        "Send your transcript as `messages` with propose_finish. The number of successful calls of "
        f"{_json(check.tool)}{including} must be {limits if check.max != 0 else 0}."
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
