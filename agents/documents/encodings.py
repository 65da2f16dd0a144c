"""Decode text as editors and spreadsheets save it."""

import codecs
import re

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
_DECLARATION = re.compile(rb"""<(?:\?xml[^>]*?encoding|meta[^>]*?charset)\s*=\s*["']?([\w-]+)""", re.I)
# Python also has codecs that are no character sets, such as punycode.
_CHARSET = re.compile("ascii|big5|cp|euc|gb|iso2022|iso8859|koi8|mac|shift_jis|tis|utf-16")
# Programs declare the first and write the second, as browsers know.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}


def decode(data: bytes) -> str | None:
    """The text in `data`, or None if it is binary."""
    text = _decode(data)
    if text is None or "\x00" in text or len(_CONTROL.findall(text)) > len(text) / 50:
        return None
    return text


def in_charset(data: bytes, charset: str) -> str | None:
    """The text in `data`, or None if the name or the bytes show that it is in some other character set."""
    if data.startswith(tuple(_MARKS)):
        return None
    try:
        encoding = codecs.lookup(charset).name
    except (LookupError, ValueError):
        return None
    return _attempt(data, _SUPERSETS.get(encoding, encoding)) if _CHARSET.match(encoding) else None


def _decode(data: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return _attempt(data, encoding) or _damaged_utf8(data)
    if b"\x00" in data:
        return _unmarked_utf16(data) or _without_stray_zeros(data) or _guess(data, ["utf_16_le", "utf_16_be"])
    # Valid UTF-8 outranks a declaration, which editors leave as it was when they save a file again.
    if (text := _attempt(data, "utf-8")) is not None:
        return text
    if text := _as_declared(data) or _unspaced_utf16(data) or _damaged_utf8(data):
        return text
    if _looks_western(data) and (text := _attempt(data, "cp1252")):
        return text
    return _common_chinese(data) or _accented_words(data) or _guess(data, None)


def _as_declared(data: bytes) -> str | None:
    head = data[:4096].lstrip()
    if not head.startswith(b"<") or not (declared := _DECLARATION.search(head)):
        return None
    # A declaration that reads as ASCII is not in UTF-16, whatever it says.
    return None if declared[1].lower().startswith(b"utf") else in_charset(data, declared[1].decode())


def _damaged_utf8(data: bytes) -> str | None:
    """A log that was cut in mid-character, or holds a stray byte, is still UTF-8."""
    text = data.decode("utf-8-sig", "replace")
    lost = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - lost
    return text if sound >= 4 * lost else None


def _unmarked_utf16(data: bytes) -> str | None:
    """Both byte orders usually decode, but only one gives characters that people write."""
    texts = [text for order in ("utf-16-le", "utf-16-be") if (text := _attempt(data, order))]
    best = max(texts, key=_familiar_share, default=None)
    return best if best and _familiar_share(best) >= 0.9 else None


def _unspaced_utf16(data: bytes) -> str | None:
    """A line of Chinese has no zero byte to give UTF-16 away, but its punctuation does."""
    text = _unmarked_utf16(data)
    return text if text and re.search("[，。]", text) else None


def _without_stray_zeros(data: bytes) -> str | None:
    """Logs and fixed-width exports leave a few, and no database keeps them."""
    return _attempt(data.replace(b"\x00", b""), "utf-8") if data.count(0) <= len(data) / 20 else None


def _familiar_share(text: str) -> float:
    sample = text[:2000]
    return sum(c < "\u0250" or bool(c.encode("gb2312", "ignore")) for c in sample) / len(sample)


def _accented_words(data: bytes) -> str | None:
    """Accents also come in pairs, as in “ação”, but then among plain letters."""
    sample = data[:100_000]
    runs = _HIGH_BYTES.findall(sample)
    in_words = len(re.findall(rb"[A-Za-z][\x80-\xff]{1,3}(?![\x80-\xff])", sample))
    return (
        _attempt(data, "cp1252") if 2 * in_words >= len(runs) and max(map(len, runs), default=0) < 4 else None
    )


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
    import charset_normalizer

    best = charset_normalizer.from_bytes(data, cp_isolation=candidates).best()
    return None if best is None else str(best)


def _attempt(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None
