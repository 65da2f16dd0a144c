"""A file's bytes as text, or a refusal that names the file and the cause."""

from agents.documents.encodings import decode
from agents.errors import Invalid, TooLarge

MAX_FILE_BYTES = 10_000_000

_NOT_TEXT = {
    b"%PDF-": "a PDF",
    b"PK\x03\x04": "an Office document or a ZIP archive",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a compressed archive",
}


def read_file(name: str, data: bytes) -> str:
    require_size(name, len(data))
    kind = next((kind for magic, kind in _NOT_TEXT.items() if data.startswith(magic)), None)
    text = None if kind else decode(data)
    if text is None:
        raise _unreadable(name, f"is {kind or 'not text'}. Save it as text, Markdown, CSV or JSON")
    if not text.strip():
        raise _unreadable(name, "is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def require_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TooLarge(f"“{name}” is {size:,} bytes; the limit for one file is {MAX_FILE_BYTES:,}.")


def _unreadable(name: str, cause: str) -> Invalid:
    return Invalid("sources", f"“{name}” {cause}.", code="unreadable_file")
