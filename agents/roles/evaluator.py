"""The evaluator: a model's advice on a conclusion, believed only as far as code can confirm it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel, Field

from agents.gap import Basis, Claim, Label, Link
from agents.gap.quotes import locate, says_something
from agents.llm import Model
from agents.roles.prompting import render
from agents.roles.snapshot import Snapshot
from agents.wording import quoted, shortened


class Answer(BaseModel):
    criterion: str
    quote: str = Field(max_length=600, description="Copied from the evidence; empty if there is none.")
    met: bool


class Fault(BaseModel):
    claim: int
    label: Literal["unsupported", "contradicted", "overclaim", "underclaim"]
    quote: str = Field(max_length=600, description="Evidence that shows the fault; may be empty.")
    reason: str = Field(max_length=1000)


class Evaluation(BaseModel):
    answers: list[Answer] = Field(max_length=100)
    faults: list[Fault] = Field(max_length=20)
    reason: str = Field(min_length=1, max_length=1500)
    decision: Literal["PASS", "REVISE", "REOPEN"]


class Doubt(Exception):
    """The evaluator's advice cannot be used, so a person must decide."""


@dataclass(frozen=True)
class Advice:
    decision: str
    reason: str
    met: dict[str, str]  # A criterion's key, and the confirmed quote that meets it.
    unmet: tuple[str, ...]
    claims: tuple[Claim, ...]


def evaluate(snapshot: Snapshot, claims: Sequence[Claim], model: Model) -> Advice:
    texts = [snapshot.conclusion[claim.start : claim.end] for claim in claims]
    prompt = render("evaluator", run=snapshot, claims=texts)
    if not model.fits(prompt):
        raise Doubt(
            f"The evaluator could not see all the evidence: about {prompt.tokens:,} tokens do not fit "
            f"its window of {model.endpoint.window:,} with room for a reply."
        )
    asked = [criterion.key for criterion in snapshot.criteria if criterion.needs_judging]
    reply = model.ask(prompt, Evaluation, {"criterion": asked})
    _require_consistent(reply, asked)
    answers = [answer for answer in reply.answers if answer.criterion in asked]
    met = {answer.criterion: _confirmed(answer, snapshot) for answer in answers if answer.met}
    unmet = tuple(dict.fromkeys(answer.criterion for answer in answers if not answer.met))
    for answer in reply.answers:
        _link(answer.quote, snapshot.evidence, snapshot)
    return Advice(reply.decision, reply.reason, met, unmet, _relabelled(claims, reply.faults, snapshot))


def _require_consistent(reply: Evaluation, asked: list[str]) -> None:
    met = {answer.criterion for answer in reply.answers if answer.met}
    unmet = {answer.criterion for answer in reply.answers if not answer.met}
    if unanswered := [key for key in asked if key not in met | unmet]:
        raise Doubt(f"The evaluator said {reply.decision} without judging {quoted(unanswered)}.")
    if both := sorted(met & unmet):
        raise Doubt(f"The evaluator contradicted itself: it found {quoted(both)} both met and not met.")
    if unmet and reply.decision != "REOPEN":
        found = f"found {quoted(sorted(unmet))} not met"
        raise Doubt(f"The evaluator contradicted itself: it said {reply.decision} but {found}.")
    if reply.decision == "REOPEN" and not unmet & set(asked):
        raise Doubt("The evaluator contradicted itself: it said REOPEN but found its criteria met.")
    if reply.decision == "PASS" and reply.faults:
        raise Doubt("The evaluator contradicted itself: it said PASS but listed faults.")


def _confirmed(answer: Answer, snapshot: Snapshot) -> str:
    keys = next(criterion.evidence for criterion in snapshot.criteria if criterion.key == answer.criterion)
    link = _link(answer.quote, keys, snapshot)
    if link is None or not says_something(answer.quote):
        raise Doubt(f"The evaluator found “{answer.criterion}” met, but quoted nothing that shows it.")
    return snapshot.evidence[link.evidence].text[link.start : link.end]


def _link(quote: str, keys: Iterable[str], snapshot: Snapshot) -> Link | None:
    if not quote.strip():
        return None
    for key in keys:
        if span := locate(quote, snapshot.evidence[key].text):
            return Link(key, *span)
    raise Doubt(f"The evaluator quoted “{shortened(quote, 200)}”, which its evidence does not say.")


def _relabelled(claims: Sequence[Claim], faults: list[Fault], snapshot: Snapshot) -> tuple[Claim, ...]:
    labelled = list(claims)
    for fault in faults:
        if not 1 <= fault.claim <= len(claims):
            raise Doubt(f"The evaluator faulted claim {fault.claim}, and there is no such claim.")
        claim = claims[fault.claim - 1]
        link = _link(fault.quote, snapshot.evidence, snapshot)
        links = tuple(dict.fromkeys((link, *claim.links))) if link else claim.links
        labelled[fault.claim - 1] = replace(
            claim, label=Label(fault.label), basis=Basis.JUDGED, risk=0.9, reason=fault.reason, links=links
        )
    return tuple(labelled)
