"""A file as text that can be written back byte for byte."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass

from agents.documents.encodings import decode

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_LEGACY = ("cp1252", "gb18030", "cp932", "cp949", "cp950", "cp1251", "cp1250", "euc_jp", "koi8_r")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def lines_of(text: str) -> list[str]:
    """With their ends. Unlike `splitlines`, it numbers them as git and compilers do."""
    return _LINE.findall(text)


@dataclass(frozen=True)
class Text:
    content: str
    encoding: str = "utf-8"
    mark: bytes = b""

    @property
    def plain(self) -> str:
        """For reading, not for writing back."""
        return storable(self.content).replace("\r\n", "\n")

    @property
    def newline(self) -> str:
        return "\r\n" if 2 * self.content.count("\r\n") > self.content.count("\n") else "\n"

    def encoded(self, content: str) -> bytes:
        """Other content, saved the way this file is. Raises `UnicodeEncodeError`."""
        content = content.removeprefix("\ufeff") if self.mark else content
        return self.mark + content.encode(self.encoding, "surrogateescape")


def text_of(data: bytes) -> Text | None:
    """None for a binary file."""
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            with suppress(UnicodeDecodeError):
                content = data[len(mark) :].decode(encoding)
                return None if "\x00" in content else Text(content, encoding, mark)
    if b"\x00" in data:
        return None
    try:
        return Text(data.decode())
    except UnicodeDecodeError:
        return _legacy(data)


def _legacy(data: bytes) -> Text | None:
    if (content := decode(data)) is None:
        return None
    for encoding in _LEGACY:
        if content.encode(encoding, "replace") == data:
            return Text(content, encoding)
    return Text(data.decode(errors="surrogateescape"))
