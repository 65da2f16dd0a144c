"""The checks: code that decides a criterion from the evidence that counts for it."""

import json
from collections.abc import Sequence
from typing import Any

from agents.contract.checks import (
    CommandCheck,
    ContainsCheck,
    JsonCheck,
    OutcomeCheck,
    TestCheck,
    ToolCallCheck,
)
from agents.documents.junit import BrokenReport, read_report
from agents.harness import tool_calls
from agents.harness.results import Result, equal, shown
from agents.json_paths import ABSENT, value_at
from agents.models import Evidence, Outcome, Provenance, State
from agents.tools import command
from agents.wording import listed, shortened

CodeCheck = OutcomeCheck | CommandCheck | TestCheck | ContainsCheck | JsonCheck

OUTPUT_IN_A_REASON = 600

_DID_NOT_FINISH = (Outcome.PENDING, Outcome.UNVERIFIABLE, Outcome.UNKNOWN)


def decide(check: CodeCheck | ToolCallCheck, evidence: Sequence[Evidence]) -> Result:
    if isinstance(check, ToolCallCheck):
        return tool_calls.in_transcript(check, evidence)
    result = _decide(check, evidence)
    unfinished = [item for item in evidence if item.outcome in _DID_NOT_FINISH]
    if result.state == State.MET and unfinished:
        result = _decide(check, [item for item in evidence if item not in unfinished])
        return result if result.state == State.MET else _could_not_run(unfinished[0])
    bound = [item for item in unfinished if item.criteria]
    return _could_not_run(bound[0]) if bound and not result.found else result


def _decide(check: CodeCheck, evidence: Sequence[Evidence]) -> Result:
    match check:
        case OutcomeCheck():
            return _outcome(evidence)
        case CommandCheck():
            return _command(evidence[-1])
        case TestCheck():
            return _test(check, evidence)
        case ContainsCheck():
            return _contains(check, evidence)
        case JsonCheck():
            return _json(check, evidence)


def _could_not_run(item: Evidence) -> Result:
    outcome = f"is {item.outcome}" if item.outcome else "was not given"
    return Result(State.UNVERIFIABLE, f"The outcome of {item.key} {outcome}: neither a pass nor a failure.")


def _outcome(evidence: Sequence[Evidence]) -> Result:
    # Holdgate's agents cannot choose what is bound, and looking before they act must not cast doubt on it.
    evidence = [item for item in evidence if item.outcome or item.run.outside] or evidence
    if failed := [item.key for item in evidence if item.outcome == Outcome.FAILED]:
        return Result(State.UNMET, f"{listed(failed)} failed.")
    if unclear := [item for item in evidence if item.outcome != Outcome.SUCCEEDED]:
        return _could_not_run(unclear[0])
    return Result(State.MET, f"{listed(item.key for item in evidence)} succeeded.")


def _test(check: TestCheck, evidence: Sequence[Evidence]) -> Result:
    results: dict[str, str] = {}
    broken = ""
    for item in evidence:
        try:
            results |= {test.result: item.key for test in read_report(item.text) if test.is_named(check.name)}
        except BrokenReport as error:
            broken = f"The test report {item.key} could not be read: {error}."
    if "failure" in results:
        return Result(State.UNMET, f"{check.name} failed in {results['failure']}.")
    if "error" in results:
        return Result(State.UNVERIFIABLE, f"{check.name} ended in an error in {results['error']}.")
    if "skipped" in results:
        return Result(State.UNVERIFIABLE, f"{check.name} was skipped in {results['skipped']}.")
    if broken:
        return Result(State.UNVERIFIABLE, broken)
    if results:
        return Result(State.MET, f"{check.name} passed in {results['passed']}.")
    return Result(State.MISSING, f"No test report shows {check.name}.", found=False)


def is_from_a_check(item: Evidence) -> bool:
    return item.provenance == Provenance.OBSERVED and item.tool == command.TOOL.name


def _command(last: Evidence) -> Result:
    ran = shortened(last.details["command"], 100)
    if last.outcome == Outcome.SUCCEEDED:
        return Result(State.MET, f"Holdgate ran “{ran}”, and it exited 0.")
    ending = last.text.strip()[-OUTPUT_IN_A_REASON:]
    if last.outcome == Outcome.FAILED:
        return Result(State.UNMET, f"“{ran}” exited {last.details['exit_code']}.\n{ending}".strip())
    return Result(State.UNVERIFIABLE, f"The check did not run to its end: {last.title}\n{ending}".strip())


def _contains(check: ContainsCheck, evidence: Sequence[Evidence]) -> Result:
    wanted = shortened(check.text, 100)
    lacking = f"No evidence contains “{wanted}”."
    for item in evidence:
        # This very reason comes back in the transcript of an agent that was given its feedback.
        if check.text in item.text.replace(lacking, ""):
            return Result(State.MET, f"{item.key} contains “{wanted}”.")
    return Result(State.UNMET, lacking, found=False)


def _json(check: JsonCheck, evidence: Sequence[Evidence]) -> Result:
    documents = {item.key: value for item in evidence if (value := _parsed(item.text)) is not ABSENT}
    values = {
        key: found for key, value in documents.items() if (found := value_at(value, check.path)) is not ABSENT
    }
    for key, value in values.items():
        if not equal(value, check.equals):
            return Result(
                State.UNMET, f"In {key}, {check.path} is {shown(value)}, not {shown(check.equals)}."
            )
    if values:
        return Result(State.MET, f"In {listed(values)}, {check.path} is {shown(check.equals)}.")
    if documents:
        return Result(State.UNMET, f"There is no {check.path} in {listed(documents)}.", found=False)
    if bound := [item.key for item in evidence if item.criteria]:
        return Result(State.UNVERIFIABLE, f"{listed(bound)} could not be read as JSON.", found=False)
    return Result(State.MISSING, "None of the evidence is JSON.", found=False)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return ABSENT
