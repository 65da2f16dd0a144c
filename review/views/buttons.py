"""What each button of the run page does with its form."""

from typing import Any

from django.http import QueryDict

from agents.contract import (
    AnswerIn,
    ApprovalIn,
    MessageIn,
    ResolutionIn,
    RollbackIn,
    TopUpIn,
    VerdictIn,
)
from agents.errors import Invalid
from agents.models import Account, Decision, Run
from review import access, decisions
from review.forms.base import validated
from review.pages import arguments

_TICKS = ("criteria", "confirm", "waive", "reject_evidence")
_PLAIN = {"resume": decisions.resume, "pause": decisions.pause, "cancel": decisions.cancel}


def draft(form: QueryDict) -> dict[str, Any]:
    """What was typed and ticked, to be shown again after a refusal."""
    edits = {name.removeprefix("argument."): form[name] for name in form if name.startswith("argument.")}
    kept = {
        "reason": form.get("reason", ""),
        "edits": edits,
        "texts": [form["text"]] if form.get("text") else [],
    }
    return {name: form.getlist(name) for name in _TICKS} | kept


def press(run: Run, form: QueryDict, me: Account) -> None:
    decision = form.get("decision", "")
    if decision in Decision.values:
        _decide(run, form, me)
    elif decision in ("approve", "edit", "deny", "happened", "did_not_happen", "repeat"):
        _decide_on_action(run, form, me)
    elif decision in _PLAIN:
        _PLAIN[decision](run, actor=me)
    else:
        _direct(run, form, me)


def _text(form: QueryDict, name: str = "text") -> str:
    return form.get(name, "").replace("\r\n", "\n")


def _decide(run: Run, form: QueryDict, me: Account) -> None:
    said = {"digest": form.get("digest", ""), "decision": form["decision"], "reason": _text(form, "reason")}
    ticks = {name: form.getlist(name) for name in _TICKS}
    decisions.give_verdict(run, validated(VerdictIn, **said, **ticks), actor=me)


def _decide_on_action(run: Run, form: QueryDict, me: Account) -> None:
    number, decision = form.get("number", ""), form["decision"]
    action = access.get_action(run, int(number[:9]) if number.isdecimal() else 0)
    said = {"decision": decision, "reason": _text(form)}
    if decision not in ("approve", "edit", "deny"):
        decisions.resolve(run, action.number, validated(ResolutionIn, **said), actor=me)
        return
    edited = arguments.edited(action.arguments, draft(form)["edits"]) if decision != "deny" else None
    if decision == "approve" and edited != action.arguments:
        raise Invalid("arguments", "You changed the arguments. Choose “Approve with my edits”, or undo them.")
    given = validated(ApprovalIn, arguments=edited if decision == "edit" else None, **said)
    decisions.decide_approval(run, action.number, given, actor=me)


def _direct(run: Run, form: QueryDict, me: Account) -> None:
    digest = form.get("digest", "")
    match form.get("decision", "").partition(":"):
        case "answer", _, _:
            decisions.answer(
                run, validated(AnswerIn, text=_text(form), question=form.get("question")), actor=me
            )
        case "steer", _, _:
            decisions.steer(run, validated(MessageIn, text=_text(form)), actor=me)
        case "top_up", _, budget:
            decisions.top_up(run, validated(TopUpIn, budget=budget), actor=me)
        case "roll_back", _, _:
            given = validated(RollbackIn, digest=digest, version=form.get("version", ""), reason=_text(form))
            decisions.roll_back(run, given, actor=me)
        case _:
            raise Invalid("decision", "Choose a decision with one of the buttons.")
