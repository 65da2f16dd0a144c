import json
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from agents import gap
from agents.contract import field_errors
from agents.documents.encodings import decode


class Evidence(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    text: str


class Case(BaseModel):
    id: JsonValue
    question: str | None = None
    evidence: list[Evidence]
    answer: str


class Command(BaseCommand):
    help = "Check each line of a JSON Lines file of {id, question, evidence: [{id, text}], answer}."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        for case in _read(file):
            documents = [gap.Document(item.id, item.text) for item in case.evidence]
            claims = gap.check(case.answer, documents, case.question or "")
            self.stdout.write(json.dumps({"id": case.id, "claims": [asdict(claim) for claim in claims]}))


def _read(file: Path) -> list[Case]:
    try:
        text = decode(file.read_bytes())
    except OSError as error:
        raise CommandError(f"{file}: {error.strerror}.") from None
    if text is None:
        raise CommandError(f"{file} is not text.")
    # Not splitlines(), which also cuts at separators that a JSON string may hold.
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [_case(line, f"{file}, line {number}") for number, line in enumerate(lines, 1) if line.strip()]


def _case(line: str, place: str) -> Case:
    try:
        case = Case.model_validate_json(line)
    except ValidationError as error:
        field, message = next(iter(field_errors(error.errors()).items()))
        raise CommandError(f"{place}: {'' if field == 'body' else field + ': '}{message}.") from None
    if len({item.id for item in case.evidence}) < len(case.evidence):
        raise CommandError(f"{place}: two pieces of evidence have the same id.")
    return case
