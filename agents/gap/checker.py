"""Label each claim of a conclusion against the evidence."""

import heapq
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from agents.gap.citations import find_citations
from agents.gap.claims import find_claims
from agents.gap.numbers import Quantity, follows_from, quantities
from agents.gap.passages import Index, Passage
from agents.gap.types import Basis, Claim, Document, Label, Report, Span
from agents.gap.words import terms
from agents.wording import listed, quoted

FLAG_FROM = 0.5

_SWEEPING = re.compile(
    r"\b(?:in (?:every|all) (?:way|respect|aspect|case)s?|on (?:every|all) (?:count|measure|metric)s?"
    r"|across the board|without exception|guaranteed?)\b|各方面都|全面优于",
    re.IGNORECASE,
)


class _Evidence:
    def __init__(self, documents: Iterable[Document], question: str) -> None:
        self.index = Index(documents)
        self.question = question
        self.question_terms = terms(question)
        self.title_terms = frozenset().union(*self.index.title_terms.values())

    @cached_property
    def quantities(self) -> set[Quantity]:
        texts = [self.question, *(f"{item.title}\n{item.plain}" for item in self.index.documents.values())]
        return {quantity for text in texts for quantity in quantities(text)}

    def doubt(self, term: str) -> float:
        """A word that only the question used was not invented, but nothing shows it either."""
        if self.index.having(term) or term in self.title_terms:
            return 0
        return 0.5 if term in self.question_terms else 1


@dataclass(frozen=True)
class _Statement:
    """A claim before it has a label: its words without their citations, and its passages."""

    span: Span
    text: str
    terms: frozenset[str]
    cited: list[str]
    passages: list[Passage]

    def labelled(
        self, label: Label, basis: Basis, risk: float, reason: str, first: Passage | None = None
    ) -> Claim:
        passages = dict.fromkeys([first, *self.passages] if first else self.passages)
        return Claim(*self.span, label, basis, round(risk, 3), reason, tuple(p.link for p in passages))


def check(conclusion: str, evidence: Iterable[Document], question: str = "") -> list[Claim]:
    known = _Evidence(evidence, question)
    statements = (_statement(conclusion, span, known.index) for span in find_claims(conclusion))
    return [_label(statement, known) for statement in statements if statement.terms or statement.cited]


def examine(conclusion: str, evidence: Iterable[Document], question: str = "") -> Report:
    return Report(check(conclusion, evidence, question), [])


def _statement(conclusion: str, span: Span, index: Index) -> _Statement:
    text = conclusion[span.start : span.end]
    citations = list(find_citations(text, index.documents))
    for citation in reversed(citations):
        text = text[: citation.span.start] + text[citation.span.end :]
    cited = [key for citation in citations for key in citation.keys]
    said = terms(text)
    return _Statement(span, text, said, cited, index.cover(said, prefer=cited))


def _label(statement: _Statement, known: _Evidence) -> Claim:
    rules: list[Callable[[_Statement, _Evidence], Claim | None]] = [_absent_citation, _numbers, _sweeping]
    for rule in rules:
        if claim := rule(statement, known):
            return claim
    return _wording(statement, known)


def _absent_citation(statement: _Statement, known: _Evidence) -> Claim | None:
    if absent := [f"[{key}]" for key in statement.cited if key not in known.index.documents]:
        reason = f"The claim cites {listed(absent)}, which is not among the evidence that counts."
        return statement.labelled(Label.UNSUPPORTED, Basis.PROVED, 0.95, reason)
    return None


def _numbers(statement: _Statement, known: _Evidence) -> Claim | None:
    claimed = quantities(statement.text)
    absent = [q for q in claimed if q.exact and not any(map(q.agrees_with, known.quantities))]
    if not absent:
        return None
    scores = known.index.scores(statement.terms)
    nearest = heapq.nlargest(6, scores, key=scores.__getitem__)
    operands = [quantity for passage in nearest for quantity in quantities(passage.plain)][:20]
    operands += [quantity for quantity in claimed if quantity not in absent][:10]
    unexplained = [quantity for quantity in absent if not follows_from(quantity, operands)]
    for quantity in unexplained:
        for passage in (passage for passage in nearest if scores[passage] >= 0.7 * scores[nearest[0]]):
            if rival := _rival(quantity, claimed, statement, passage):
                reason = f"The claim says {quantity.text}; the evidence says {rival.text}."
                return statement.labelled(Label.CONTRADICTED, Basis.PROVED, 0.97, reason, passage)
    if not unexplained:
        return None
    reason = f"No evidence gives {listed(quantity.text for quantity in unexplained)}."
    return statement.labelled(Label.UNSUPPORTED, Basis.ESTIMATED, 0.8, reason)


def _rival(
    quantity: Quantity, claimed: list[Quantity], statement: _Statement, at: Passage
) -> Quantity | None:
    """The value that a passage on the same subject gives in the same unit, unless the claim gives it too."""
    subject = {term for term in statement.terms - terms(quantity.text) if not term[0].isdigit()}
    shared = subject & (at.terms | terms(f"{at.document.key} {at.document.title}"))
    if not quantity.unit or len(shared) < len(subject) / 2:
        return None
    rivals = (other for other in quantities(at.plain) if other.unit == quantity.unit and other.exact)
    return next((rival for rival in rivals if not any(q.agrees_with(rival) for q in claimed)), None)


def _sweeping(statement: _Statement, known: _Evidence) -> Claim | None:
    found = _SWEEPING.search(statement.text)
    if not found or any(found[0].lower() in passage.text.lower() for passage in statement.passages):
        return None
    reason = f"“{found[0]}” is stronger than anything that the linked evidence says."
    return statement.labelled(Label.OVERCLAIM, Basis.ESTIMATED, 0.85, reason)


def _wording(statement: _Statement, known: _Evidence) -> Claim:
    words = [term for term in statement.terms if not term[0].isdigit()]
    # The added word keeps one unfamiliar word from flagging a very short claim.
    doubt = sum(map(known.doubt, words)) / (len(words) + 1)
    if len(words) > 1 and not statement.passages:
        reason = "No passage of the evidence shares this claim's wording."
        return statement.labelled(Label.UNSUPPORTED, Basis.ESTIMATED, 0.75, reason)
    if doubt >= FLAG_FROM:
        unseen = [word for word in re.findall(r"\w+", statement.text) if any(map(known.doubt, terms(word)))]
        reason = f"The evidence does not mention {quoted(list(dict.fromkeys(unseen))[:4])}."
        return statement.labelled(Label.UNSUPPORTED, Basis.ESTIMATED, 0.75 * doubt, reason)
    reason = (
        "The evidence has its words. Their meaning is unchecked."
        if statement.passages
        else "Too short to check."
    )
    return statement.labelled(Label.SUPPORTED, Basis.ESTIMATED, 0.75 * doubt, reason)
