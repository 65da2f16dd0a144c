"""Translate stored English by recognising the patterns that wrote it. What is not recognised stays.

In a translation, `{0}` is copied as it is, `{0:t}` is translated in turn, and `{0:n}` holds names.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from review.languages.patterns import HOLE, NAME, STOP, WORD, Pattern, Text

NEVER_SHOWN = "-"
MOST_CHARACTERS = 6000
MOST_STEPS = 600
MOST_DEPTH = 8

# Chinese punctuation. A language that joins its sentences otherwise would need these in its catalog.
_JOINERS = {", ": "、", " and ": "和", " or ": "或"}
_NEEDS_SPACE = re.compile("[一-鿿][!-~]|[!-~][一-鿿]")


def _joined(*parts: str) -> str:
    """Chinese sets Latin words and numbers off with a space."""
    pairs = pairwise(["", *filter(None, parts)])
    return "".join(" " * bool(_NEEDS_SPACE.match(before[-1:] + part[0])) + part for before, part in pairs)


def _is_count(english: str, translated: str) -> bool:
    """Like `{0} criteria`, whose hole takes only a number."""
    return bool(re.fullmatch(r"\{0\} [a-z]+", english)) and "{0}" in translated


def phrase_key(phrase: str) -> str:
    """A state is the same phrase as `needs_review`, "Needs review" and "needs review"."""
    return phrase.lower().replace("_", " ")


class Phrasebook:
    def __init__(self, entries: Mapping[str, str]) -> None:
        shown = {english: translated for english, translated in entries.items() if translated != NEVER_SHOWN}
        self.phrases = {phrase_key(english): shown[english] for english in shown if not HOLE.search(english)}
        self._by_keyword = defaultdict(list)
        for english, translated in shown.items():
            for form in dict.fromkeys((english.replace("(s)", ""), english.replace("(s)", "s"))):
                pattern = Pattern(form, translated, counts="(s)" in english or _is_count(english, translated))
                self._by_keyword[pattern.keyword].append(pattern)

    def translate(self, text: str) -> str:
        head = Text.of(text[:MOST_CHARACTERS])
        return (Reading(self).sentences(head, 0) or head.whole) + text[MOST_CHARACTERS:]

    def listed(self, items: list[str], joiner: str) -> str:
        *most, last = items or [""]
        return _joined(_JOINERS[", "].join(most), _JOINERS[f" {joiner} "], last) if most else last

    def candidates(self, text: Text) -> list[Pattern]:
        """Those whose keyword is in the first sentence, the most exact first."""
        words = dict.fromkeys(["", *WORD.findall(text.bare[: text.sentence_end()])])
        found = (pattern for word in words for pattern in self._by_keyword.get(word, ()))
        return sorted(found, key=lambda pattern: pattern.rank)


class Reading:
    """The translation of one text. Each method gives None for what it does not recognise."""

    def __init__(self, book: Phrasebook) -> None:
        self.book, self.steps = book, 0

    def sentences(self, text: Text, depth: int) -> str | None:
        parts: list[str] = []
        any_known = follows_known = False
        while text.whole and self._may_go_on(depth):
            gap = text.whole[: len(text.whole) - len(text.whole.lstrip())]
            text = text.cut(len(gap))
            known = self._opening(text, depth + 1)
            words, end = known or (text.whole[: text.sentence_end()], text.sentence_end())
            parts += ["" if follows_known and gap == " " else gap, words]
            text, any_known, follows_known = text.cut(end), any_known or bool(known), bool(known)
        return "".join(parts) + text.whole if any_known else None

    def _may_go_on(self, depth: int) -> bool:
        self.steps += 1
        return self.steps <= MOST_STEPS and depth <= MOST_DEPTH

    def _opening(self, text: Text, depth: int) -> tuple[str, int] | None:
        """The first sentence, or the first few if one pattern wrote them; and where they end."""
        if found := self._by_pattern(text, depth):
            clause, end = found
            return (f"{clause}。", end + 1) if text.whole.startswith(".", end) else found
        end = text.sentence_end()
        has_stop = text.whole[:end].endswith(".")
        if has_stop and (words := self._phrase(text.cut(0, end - 1), depth)):
            return f"{words}。", end
        if not has_stop and (words := self._phrase(text.cut(0, end), depth)):
            return words, end
        colon = text.bare.find(": ", 0, end)
        if colon > 0 and (words := self._phrase(text.cut(0, colon), depth)):
            return f"{words}：", colon + 1
        return None

    def _phrase(self, text: Text, depth: int) -> str | None:
        if words := self.book.phrases.get(phrase_key(text.whole)):
            return words
        found = self._by_pattern(text, depth)
        return found[0] if found and found[1] == len(text.whole) else None

    def _by_pattern(self, text: Text, depth: int) -> tuple[str, int] | None:
        for pattern in self.book.candidates(text):
            if not self._may_go_on(depth):
                break
            if (match := pattern.match(text)) and (words := self._filled(pattern, match[0], depth)):
                return words, match[1]
        return None

    def _filled(self, pattern: Pattern, values: list[Text], depth: int) -> str | None:
        filled = []
        for hole, value in enumerate(values):
            words = self._value(value, pattern.kinds.get(hole, ""), depth)
            if words is None and not pattern.takes_unknown(hole, value):
                return None
            filled.append(words or value.whole)
        parts = HOLE.split(pattern.translated)
        parts[1::3] = [filled[int(hole)] for hole in parts[1::3]]
        del parts[2::3]
        return _joined(*parts)

    def _value(self, value: Text, kind: str, depth: int) -> str | None:
        # An account may be called "admin". Only Holdgate's own parts have a space in their names.
        if not kind or (kind == "n" and " " not in value.bare):
            return None
        return self.sentences(value, depth) or self._series(value, kind, depth + 1)

    def _series(self, value: Text, kind: str, depth: int) -> str | None:
        """A list like `a, b and c`, if each is a name or a known phrase."""
        joiners = {"; ": "；"} if "; " in value.bare else _JOINERS
        pieces = list(_split(value, "|".join(joiners)))
        if len(pieces) == 1 or STOP.search(value.bare) or not self._may_go_on(depth):
            return None
        parts = []
        for item, joiner in pieces:
            words = self._value(item, kind, depth)
            if words is None and not NAME.fullmatch(item.bare):
                return None
            parts += [words or item.whole, joiners.get(joiner, "")]
        return _joined(*parts)


def _split(text: Text, joiners: str) -> Iterator[tuple[Text, str]]:
    start = 0
    for joiner in re.finditer(joiners, text.bare):
        yield text.cut(start, joiner.start()), joiner[0]
        start = joiner.end()
    yield text.cut(start), ""
