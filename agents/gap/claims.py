"""Find the claims in a Markdown conclusion."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from agents.gap.sentences import split_sentences, trimmed
from agents.gap.types import Span

_BLOCKS = MarkdownIt("js-default").disable("inline")
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_MARKERS = re.compile(r"(?:[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t]|\[[ xX]\][ \t]))*")
_LEAD_IN = re.compile(r"[:：][*_]*$")
_ADMISSION = re.compile(
    r"\W*(?:(?:I|we) (?:could not|couldn't|cannot|can't|did not|didn't|(?:was|were) unable to) "
    r"(?:find|confirm|verify|determine)|(?:I|we) found no(?:thing)?\b|我?们?(?:未能?|没有|无法)找到)",
    re.IGNORECASE,
)


def find_claims(text: str) -> list[Span]:
    """Sentences of paragraphs and lists, and table rows. Not headings, code, lead-ins or admissions."""
    return [span for span in _statements(text) if _asserts_something(text[span.start : span.end])]


def _statements(text: str) -> Iterator[Span]:
    line_starts = [0, *(match.end() for match in _LINE_BREAK.finditer(text)), len(text)]
    in_table_head = False
    for token in _BLOCKS.parse(text):
        if token.tag == "thead":
            in_table_head = token.nesting > 0
        if token.map is None or token.type not in ("paragraph_open", "tr_open") or in_table_head:
            continue
        start, end = (line_starts[line] for line in token.map)
        if markers := _MARKERS.match(text, start, end):
            start = markers.end()
        if token.type == "tr_open":
            yield from trimmed(text, start, end, "| \t\r\n")
        else:
            yield from split_sentences(text, start, end)


def _asserts_something(sentence: str) -> bool:
    has_words = any(character.isalnum() for character in sentence)
    return has_words and not _LEAD_IN.search(sentence) and not _ADMISSION.match(sentence)
