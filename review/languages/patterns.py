"""One English sentence with holes, and its translation.

There is no regular expression for a pattern, and no backtracking: each piece of its own words is taken
where it first occurs, so a match costs one pass over the text.
"""

import re
from typing import NamedTuple, Self

HOLE = re.compile(r"\{(\d+)(?::([nt]))?\}")
STOP = re.compile(r"[.?!](?=\s|$)|(?=\n)")
WORD = re.compile("[A-Za-z]+")
# A key or a path, a quotation, a criterion's label, or a number with its unit.
NAME = re.compile(r"\S*( \(\S+\))?|[\d,.]+ \S+")
_HIDDEN = "\0"
_FEW_WORDS = 4
_BREAKS = (": ", ". ", ".", "\n")


class Text(NamedTuple):
    whole: str
    # As long as `whole`, with what stands between quotation marks hidden.
    bare: str
    # It fills a hole that only Holdgate's words go into, so even a loose pattern may be trusted with it.
    is_own: bool = False

    @classmethod
    def of(cls, whole: str) -> Self:
        depth, bare = 0, []
        for piece in re.split("([“”])", whole):
            depth -= piece == "”" and depth > 0
            bare.append(_HIDDEN * len(piece) if depth else piece)
            depth += piece == "“"
        return cls(whole, "".join(bare))

    def cut(self, start: int, end: int | None = None) -> "Text":
        return Text(self.whole[start:end], self.bare[start:end], self.is_own)

    def sentence_end(self, start: int = 0) -> int:
        stop = STOP.search(self.bare, start)
        return stop.end() if stop else len(self.whole)

    def find(self, words: str, start: int, *, last: bool) -> int:
        """Where `words` next stand, unquoted and in this sentence; or -1."""
        limit = self.sentence_end(start) + len(words)
        while (start := self.whole.find(words, start, limit)) >= 0:
            if self.bare[start] != _HIDDEN and self.may_end(words, start + len(words), last=last):
                break
            start += 1
        return start

    def may_end(self, words: str, end: int, *, last: bool) -> bool:
        following = self.whole[end : end + 1]
        if words.endswith((".", "?", "!")):
            return not following.strip()
        return not last or not following or bool(STOP.match(self.whole, end))


class Pattern:
    def __init__(self, english: str, translated: str, *, counts: bool = False) -> None:
        self.translated, self.counts = translated, counts
        self.pieces = HOLE.split(english)[::3]
        self.kinds = {int(number): kind for number, kind in HOLE.findall(translated)}
        # One that would take the rest of any sentence is tried last, and otherwise the longest first.
        is_open = not self.pieces[-1] and not self.pieces[-2].endswith(_BREAKS)
        self.rank = (is_open, -sum(map(len, self.pieces)))
        opening = Text.of(HOLE.sub("0", english))
        self.keyword = max(WORD.findall(opening.bare[: opening.sentence_end()]), key=len, default="")
        words = len(WORD.findall(HOLE.sub("", english)))
        self._is_loose = words < _FEW_WORDS
        # Like `{0} for {1}`, which says nothing about where it applies.
        self._is_joint = (
            words == 1 and self.pieces[0] == self.pieces[-1] == "" and "t" not in self.kinds.values()
        )
        # Like `{0} flagged “{1}”. {2}`, which its quotation marks make particular.
        self._is_joint &= "“" not in english
        if self._has_sequel():
            self.pieces[-2] = self.pieces[-2].rstrip(" ")

    def _has_sequel(self) -> bool:
        """Whether it ends in a hole for further sentences, of which there may be none."""
        return len(self.pieces) > 1 and not self.pieces[-1] and self.pieces[-2].rstrip(" ").endswith(".")

    def takes_unknown(self, hole: int, value: Text) -> bool:
        """A pattern like `{0} failed.` would fit anybody's sentence, so it takes only a name."""
        if not self._is_loose or self.pieces[hole].endswith((*_BREAKS, "“", "$ ")):
            return True
        return self.kinds.get(hole) != "t" and (value.is_own or bool(NAME.fullmatch(value.bare)))

    def match(self, text: Text) -> tuple[list[Text], int] | None:
        """What fills its holes, and where it ends, if the text begins with it."""
        first, *others = self.pieces
        position, values = len(first), []
        if not text.whole.startswith(first) or not text.may_end(first, position, last=not others):
            return None
        if self._is_joint and (not text.is_own or re.search(" and |[,;] ", text.bare)):
            return None
        for number, words in enumerate(others, 1):
            start = text.find(words, position, last=number == len(others)) if words else len(text.whole)
            if start < 0:
                return None
            is_sequel = not words and self._has_sequel()
            value = text.cut(position + (is_sequel and text.whole.startswith(" ", position)), start)
            values.append(value._replace(is_own=text.is_own or (bool(words) and not self._is_loose)))
            position = start + len(words)
        return (values, position) if first or self._may_open_with(values[0]) else None

    def _may_open_with(self, value: Text) -> bool:
        if self.counts:
            return bool(re.fullmatch(r"[\d,]+", value.whole))
        # What follows a colon is often another program's message, whose last word may be "failed".
        return not (self._is_loose and ": " in value.bare)
