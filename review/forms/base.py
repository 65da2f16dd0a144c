"""What the forms share."""

from collections.abc import Iterable
from typing import Any, TypeVar

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _
from pydantic import BaseModel, ValidationError

from agents.contract import field_errors
from agents.documents import MAX_TOTAL_BYTES, read_file, require_file_size, require_total_size
from agents.errors import Invalid, Refusal
from review.languages import said

T = TypeVar("T", bound=BaseModel)


class Form(forms.Form):
    def cleaned(self) -> dict[str, Any]:
        if not self.is_valid():
            raise self.refusal()
        return self.cleaned_data

    def refusal(self, place: str = "") -> Refusal:
        causes = (
            fault(f"{place}{self[name].label}", *map(str, messages))
            if name in self.fields
            else str(messages[0])
            for name, messages in self.errors.items()
        )
        return Invalid("form", "\n".join(causes))


class Prose(forms.CharField):
    """Browsers send every line break as CRLF."""

    def __init__(self, rows: int, **kwargs: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows}), **kwargs)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class _ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class Files(forms.Field):
    """Uploads as {name, text}. An unreadable one is named, with its cause."""

    widget = _ManyFiles

    def to_python(self, value: "list[UploadedFile[bytes]] | None") -> list[dict[str, str]]:
        read, faults, total = [], [], 0
        for file in value or []:
            name = str(file.name)
            try:
                require_file_size(name, file.size or 0)
                text = read_file(name, file.read())
                total += len(text.encode())
                require_total_size(name, total)
                read.append({"name": name, "text": text})
            except Refusal as refusal:
                faults.append(refusal.detail)
            if total > MAX_TOTAL_BYTES:
                break
        if faults:
            raise forms.ValidationError(faults)
        return read


def said_choices(choices: Iterable[tuple[str, Any]]) -> list[tuple[str, str]]:
    """A model's labels are plain English, because the harness writes them into the record."""
    return [(value, said(label)) for value, label in choices]


def fault(field: str, *messages: str) -> str:
    return _("%(field)s: %(fault)s") % {"field": field, "fault": " ".join(map(said, messages))}


def validated(contract: type[T], **values: Any) -> T:
    try:
        return contract.model_validate(values)
    except ValidationError as error:
        causes = (fault(_in_words(path), message) for path, message in field_errors(error.errors()).items())
        raise Invalid("form", "\n".join(causes)) from None


def _in_words(path: str) -> str:
    words = (
        str(int(part) + 1) if part.isdecimal() else part for part in path.removeprefix("goal.").split(".")
    )
    return " ".join(map(said, words)).replace("_", " ").capitalize()
