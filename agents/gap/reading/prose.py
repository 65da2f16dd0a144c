"""Sentences, headings and pipe tables of prose, Markdown, code and logs."""

import re
from collections.abc import Iterator

from agents.gap.reading.passage import LONGEST_PASSAGE, Passage, title_terms
from agents.gap.reading.tables import PIPE_TABLE, read_pipe_table
from agents.gap.sentences import pieces
from agents.gap.types import Document, Span
from agents.gap.words import terms

# A line, with the lines that continue it where prose was wrapped in mid-sentence.
_LINE = re.compile(r"(?:(?=[^\r\n]{55})(?=(?:[^ \r\n]+ ){7})[^\r\n\f]*[a-z,]\r?\n(?=[a-z]))*[^\r\n\f]+|\f")
_HEADING = re.compile(r"(#{1,6}) +(.{1,150})$")


def read_prose(document: Document) -> Iterator[Passage]:
    text = document.text
    title = title_terms(document)
    page = 1 if text.endswith("\f") else 0  # The readers end each page of a PDF with a form feed.
    headings: dict[int, str] = {}
    topic, context, place, at = "", title, "page 1" if page else "", 0
    while line := _LINE.search(text, at):
        at = line.end()
        if line[0] == "\f":
            page += bool(page)
            place = f"page {page}" if page else ""
        elif "|" in line[0] and (table := PIPE_TABLE.match(text, line.start())):
            at = table.end()
            yield from read_pipe_table(document, Span(*table.span()), topic, context)
        elif heading := _HEADING.match(line[0]):
            level = len(heading[1])
            headings = {n: words for n, words in headings.items() if n < level} | {level: heading[2]}
            topic = "\n".join(headings.values())
            context = title | terms(topic)
            yield Passage(
                document, Span(*line.span()), terms(heading[2]), topic, title, place, is_heading=True
            )
        else:
            for span in pieces(text, Span(*line.span()), LONGEST_PASSAGE):
                yield Passage(document, span, terms(text[span.start : span.end]), topic, context, place)
