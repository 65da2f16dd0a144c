"""The criteria that the machine's goals are made of, and what an outside agent sends for them."""

from tests.machine.tracker import CLOSE, CREATE, LABEL

OUTSIDE_CRITERIA = ("suite", "cause", "lint", "signoff")
OWN_CRITERIA = ("ticket", "closure", "price", "label", "signoff")
TOOL_FOR = {"ticket": CREATE, "closure": CLOSE, "label": LABEL}

# Those that have no check, and the words that a sound evaluator quotes for each.
QUOTES = {"cause": "The cause is an expired cache entry", "price": "Birch costs $899"}
SOURCES = [{"name": "birch.md", "text": "Birch costs $899.\n"}]

RIGHT = "The suite ran 12 tests."
WRONG = "The suite ran 19 tests [suite]."
_TEXTS = {"suite": RIGHT, "lint": "The linter read every file.", "cause": f"{QUOTES['cause']}."}


def criterion(key, wording=1):
    check = None if key in QUOTES else {"type": "human" if key == "signoff" else "outcome"}
    return {"key": key, "text": f"The {key} is in order, wording {wording}", "check": check}


def evidence(key, result, attempt):
    """`result` is an outcome; or `old`, a success on another artifact; or `second_fails`, under a new key."""
    item = {"key": key, "text": f"{_TEXTS[key]}\n\nAttempt {attempt}.", "criteria": [key], "outcome": result}
    if result == "old":
        return item | {"outcome": "succeeded", "artifact_version": "v0"}
    if result == "second_fails":
        return item | {"key": f"{key}-again", "text": f"It broke in attempt {attempt}.", "outcome": "failed"}
    return item


# It names no criterion and holds for any artifact. However green, it meets no `outcome` check.
NOTES = {"key": "notes", "text": f"{QUOTES['cause']}.", "outcome": "succeeded", "artifact_version": None}
