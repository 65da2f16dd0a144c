"""Cut a document into passages: sentences of prose, rows of tables, fields of JSON."""

from collections.abc import Iterator

from agents.gap.reading.passage import Cell, Passage
from agents.gap.reading.prose import read_prose
from agents.gap.reading.records import read_json
from agents.gap.reading.reports import read_report
from agents.gap.reading.tables import read_delimited
from agents.gap.types import Document

__all__ = ["Cell", "Passage", "read"]


def read(document: Document) -> Iterator[Passage]:
    """The content decides how it is read, since evidence need not have a file's name."""
    return iter(
        read_json(document) or read_report(document) or read_delimited(document) or read_prose(document)
    )
