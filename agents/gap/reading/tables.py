"""Rows of CSV, TSV and Markdown tables, each cell under its header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from agents.gap.attributes import attribute_of
from agents.gap.reading.passage import NAMING_KEYS, TRUTHS, Cell, Passage, Row, title_terms
from agents.gap.sentences import trimmed
from agents.gap.types import Document, Span
from agents.gap.words import key_terms, terms

Line = tuple[Span, list[str]]

PIPE_TABLE = re.compile(
    r"[^\r\n]*\r?\n(?=[^\r\n]*\|)[ \t|:]*-[ \t|:-]*\r?\n(?:[^\r\n|]*\|[^\r\n]*(?:\r?\n|$))+"
)

_NAMED_TABLE = re.compile(r"\.[ct]sv(?:, page \d+ of \d+)?$", re.IGNORECASE)
_COMMA_DECIMAL = re.compile(r"(?<![\d.,])(?:\d{1,3}(?:[. \u00a0]\d{3})+|\d+),\d+(?![\d.,])")
_CANNOT_BE_THOUSANDS = re.compile(r"\d,(?:\d{1,2}|\d{4,})(?![\d.,])|\d\.\d{3},\d|(?<!\d)0,\d")
_DOTTED_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:\.\d{3})+(?![\d.,])")
_SAMPLE_ROWS = 50


def read_pipe_table(document: Document, span: Span, topic: str, context: frozenset[str]) -> list[Passage]:
    header, rule, *lines = re.compile(r"[^\r\n]+").finditer(document.text, *span)
    rows = [(row, _cells(line[0])) for line in lines for row in trimmed(document.text, *line.span(), "| \t")]
    return list(
        _passages(document, (Span(header.start(), rule.end()), _cells(header[0])), rows, topic, context)
    )


def _cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", inner)]


def read_delimited(document: Document) -> list[Passage]:
    """Nothing, if the document is not such a table."""
    named = any(_NAMED_TABLE.search(name) for name in (document.key, document.title))
    try:
        shapes = {mark: _shape(document.text[:20_000], mark, named) for mark in "\t;,"}
        delimiter = max(shapes, key=lambda mark: shapes[mark])
        rows = list(_rows(document.text, delimiter)) if shapes[delimiter][0] else []
    except csv.Error:
        return []
    if not rows:
        return []
    # Title rows stand above the header, and fill one or two cells at most.
    width = shapes[delimiter][1]
    start = next(
        (n for n, (_, cells) in enumerate(rows[:10]) if sum(map(bool, cells)) >= max(2, width - 1)), 0
    )
    context = title_terms(document)
    titles = [
        Passage(document, span, terms(" ".join(cells)), "", context, is_heading=True)
        for span, cells in rows[:start]
    ]
    return [*titles, *_passages(document, rows[start], rows[start + 1 :], "", context)]


def _shape(sample: str, delimiter: str, named: bool) -> tuple[float, int]:
    """How well this delimiter cuts the text into even rows (0 if it does not), and their width."""
    rows = [cells for _, cells in islice(_rows(sample, delimiter, strip=False), _SAMPLE_ROWS)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0, 0
    width, count = max(widths.items(), key=lambda item: item[::-1])
    header = next(cells for cells in rows if len(cells) == width)
    # Prose has commas too, but puts a space after them and runs on at length.
    plain = not any(len(cell) > 40 or cell.startswith(" ") or cell.endswith((".", "。")) for cell in header)
    labelled = sum(cell[:1].isdigit() for cell in header) <= width / 2 and not header[0].lstrip().startswith(
        ("<", "{")
    )
    is_table = count >= 2 and (named or (plain and labelled and count >= max(0.6 * len(rows), len(rows) - 3)))
    return (count / len(rows) if is_table else 0), width


def _rows(text: str, delimiter: str, *, strip: bool = True) -> Iterator[Line]:
    stream = io.StringIO(text, newline="")
    start = 0
    for cells in csv.reader(iter(stream.readline, ""), delimiter=delimiter):
        if any(cell.strip() for cell in cells):
            for span in trimmed(text, start, stream.tell()):
                yield span, [cell.strip() for cell in cells] if strip else cells
        start = stream.tell()


def _passages(
    document: Document, head: Line, rows: list[Line], topic: str, context: frozenset[str]
) -> Iterator[Passage]:
    written, header = document.text[slice(*head[0])], head[1]
    place = " | ".join(header)
    header_terms = frozenset().union(*map(key_terms, header))
    decimal_commas = any(
        _CANNOT_BE_THOUSANDS.search(cell) for _, row in rows[:500] for cell in row if len(cell) < 30
    )
    header = [name.strip("*_ ") for name in header]
    names = _naming_column(header, rows)
    by_column = _columns_are_the_things(header, rows)
    for span, row in rows:
        texts = [(_with_points(cell) if decimal_commas else cell).strip("*_ ") for cell in row]
        if by_column:
            cells = [Cell(texts[0], text, name) for name, text in zip(header[1:], texts[1:], strict=False)]
        else:
            owner = "".join(texts[names : names + 1]) if names is not None else ""
            cells = [Cell(name, text, owner) for name, text in zip(header, texts, strict=False)]
        own = terms(" | ".join(texts))
        yield Passage(
            document, span, own | header_terms, topic, context, place, tuple(cells), Row(written, header, row)
        )


def _naming_column(header: list[str], rows: list[Line]) -> int | None:
    """The one with a header such as "name", or else the first that holds words other than yes and no."""
    sample = [row for _, row in rows[:_SAMPLE_ROWS]]
    columns = [[row[n].strip("*_ ") for row in sample if n < len(row) and row[n]] for n in range(len(header))]
    worded = [
        n
        for n, cells in enumerate(columns)
        if sum(cell[:1].isalpha() and cell.lower() not in TRUTHS for cell in cells) > len(cells) / 2
    ]
    return min(worded, key=lambda n: header[n].lower() not in NAMING_KEYS, default=None)


def _columns_are_the_things(header: list[str], rows: list[Line]) -> bool:
    """As in a table with a column for each product and a row for price, weight and so on."""
    down = sum(attribute_of(key_terms(row[0])) is not None for _, row in rows[:_SAMPLE_ROWS])
    return down > 0 and not any(attribute_of(key_terms(name)) for name in header[1:])


def _with_points(cell: str) -> str:
    cell = _DOTTED_THOUSANDS.sub(lambda match: match[0].replace(".", ""), cell)
    return _COMMA_DECIMAL.sub(lambda match: re.sub(r"[^\d,]", "", match[0]).replace(",", "."), cell)
