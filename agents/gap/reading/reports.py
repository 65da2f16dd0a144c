"""A JUnit report, a test to a passage, however its lines are broken."""

import re
from collections.abc import Iterator

from agents.gap.reading.passage import LONGEST_PASSAGE, Passage, title_terms
from agents.gap.sentences import pieces
from agents.gap.types import Document, Span
from agents.gap.words import terms

_OPENING = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<testsuites?\b")
_PART = re.compile(
    r"(<testsuites?\b[^<>]*>|<testcase\b[^<>]*>(?:\s*<(?:failure|error|skipped)\b[^<>]*>)?)|>([^<>]+)"
)


def read_report(document: Document) -> list[Passage]:
    """Nothing, if the document is not such a report."""
    if not _OPENING.match(document.text):
        return []
    context = title_terms(document)
    return [
        Passage(document, span, terms(document.text[slice(*span)]), "", context)
        for span in _spans(document.text)
    ]


def _spans(text: str) -> Iterator[Span]:
    at = 0
    while part := _PART.search(text, at):
        if part[1]:
            yield Span(part.start(), min(part.end(), part.start() + LONGEST_PASSAGE))
        else:
            yield from pieces(text, Span(*part.span(2)), LONGEST_PASSAGE)
        at = part.end() - bool(part[1])  # A failure's message begins at the ">" that ends its tag.
