"""What an outside agent must send to meet a criterion, in plain words."""

import json
from typing import assert_never

from agents.contract import CriterionIn, checks


def how_to_meet(criterion: CriterionIn) -> str:
    return _by_check(criterion)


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
        case checks.HumanCheck():
            return f"Only a reviewer can tick it. Send {naming} that helps them decide."
        case checks.CommandCheck():
            return (
                f"Holdgate cannot run {_json(check.command)} on work done elsewhere, so a reviewer decides. "
                "Run it yourself, and send its output for them to see."
            )
        case _:
            assert_never(check)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
