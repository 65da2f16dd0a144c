"""Decode text as editors and spreadsheets save it."""

import codecs
import re

import charset_normalizer

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CONTROL = re.compile("[\x01-\x06\x0e-\x19]")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")


def decode(data: bytes) -> str | None:
    """The text in `data`, or None if it is binary."""
    text = _decode(data)
    if text is None or "\x00" in text or len(_CONTROL.findall(text)) > len(text) / 50:
        return None
    return text


def _decode(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return _attempt(data, encoding)
    if b"\x00" in data:
        return _guess(data, ["utf_16_le", "utf_16_be"])
    if (text := _attempt(data, "utf-8")) is not None:
        return text
    if _looks_western(data) and (text := _attempt(data, "cp1252")):
        return text
    return _common_chinese(data) or _guess(data, None)


def _looks_western(data: bytes) -> bool:
    """Accents and curly quotes stand alone among ASCII. Detectors misjudge short files of that kind."""
    runs = _HIGH_BYTES.findall(data)
    return sum(map(len, runs)) < 1.6 * len(runs)


def _common_chinese(data: bytes) -> str | None:
    """GB18030 decodes almost anything, so require the everyday characters of its GB2312 core."""
    text = _attempt(data, "gb18030") or ""
    wide = [character.encode("gb18030") for character in text[:10_000] if not character.isascii()]
    everyday = sum((0xA1 <= code[0] <= 0xA3 or 0xB0 <= code[0] <= 0xD7) and code[1] >= 0xA1 for code in wide)
    return text if wide and everyday >= 0.85 * len(wide) else None


def _guess(data: bytes, candidates: list[str] | None) -> str | None:
    best = charset_normalizer.from_bytes(data, cp_isolation=candidates).best()
    return None if best is None else str(best)


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None
