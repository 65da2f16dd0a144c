"""Read quantities, and find one that the evidence states otherwise."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from agents.gap.words import FILLER, HAN, stem

_QUANTITY = re.compile(
    rf"""(?<![A-Za-z\d_.:/#])(?<![A-Za-z\d]-)(?P<currency>[$€£¥])?\ ?
    (?P<digits>\d{{1,3}}(?:,\d{{3}}){{1,5}}(?!\d)|\d{{1,15}})(?P<decimals>\.\d{{1,9}})?(?![.:/,-]?\d)
    (?:\ ?(?P<scale>thousand|million|billion|bn\b|k\b|万|亿))?
    (?:[\ -]?(?P<unit>%|小时|分钟|[A-Za-z]+|[{HAN}]))?""",
    re.VERBOSE,
)
_DECIMAL_COMMA = re.compile(r"(?<![\d,.])(\d+),(\d{1,2})(?![\d,])")
_BOUND = re.compile(
    r"(?:\b(?:about|around|roughly|nearly|almost|approximately|over|under|above|below|than|least|most|to|"
    r"within|between|exceeds?)|[~≈<>≤≥约近]|超过|不到)\s*$",
    re.IGNORECASE,
)
_SCALES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9, "万": 1e4, "亿": 1e8}
_UNITS = {
    name: (dimension, factor)
    for dimension, factor, names in [
        ("seconds", 0.001, "ms millisecond"),
        ("seconds", 1, "s sec second 秒"),
        ("seconds", 60, "min minute 分钟"),
        ("seconds", 3600, "h hr hour 小时"),
        ("seconds", 86_400, "day 天"),
        ("seconds", 604_800, "week"),
        ("months", 1, "month"),
        ("months", 12, "year"),
        ("mass", 1, "g gram"),
        ("mass", 1000, "kg kilogram"),
        ("bytes", 1e3, "kb"),
        ("bytes", 1e6, "mb"),
        ("bytes", 1e9, "gb"),
        ("bytes", 1e12, "tb"),
        ("%", 1, "% percent"),
        ("$", 1, "$ dollar usd"),
        ("€", 1, "€ euro eur"),
    ]
    for name in names.split()
}


@dataclass(frozen=True)
class Quantity:
    text: str
    number: float
    unit: str
    factor: float
    step: float  # The value of the last digit written, which is how far rounding can have moved it.
    exact: bool

    @property
    def value(self) -> float:
        return self.number * self.factor

    def could_be(self, value: float) -> bool:
        return abs(self.value - value) <= self.step * self.factor / 2 + 1e-9

    def agrees_with(self, other: "Quantity") -> bool:
        if self.unit == other.unit:
            return self.could_be(other.value)
        return abs(self.number - other.number) < 1e-9


def quantities(text: str) -> list[Quantity]:
    return [_quantity(match) for match in _QUANTITY.finditer(_DECIMAL_COMMA.sub(r"\1.\2", text))]


def _quantity(match: re.Match[str]) -> Quantity:
    digits, decimals = match["digits"].replace(",", ""), match["decimals"] or ""
    scale = _SCALES.get(match["scale"], 1)
    word = (match["currency"] or match["unit"] or "").lower()
    unit, factor = _UNITS.get(word) or _UNITS.get(word.removesuffix("s")) or (_counted_thing(word), 1)
    zeros = len(digits) - len(digits.rstrip("0")) if len(digits) > 2 else 0
    ends_at = match.end() if unit and not match["currency"] else max(map(match.end, (2, 3, 4)))
    return Quantity(
        text=match.string[match.start() : ends_at].strip(),
        number=float(digits + decimals) * scale,
        unit=unit,
        factor=factor,
        step=(
            10.0 ** -(len(decimals) - 1) if decimals else 10.0 ** min(zeros, len(digits) - 2 if zeros else 0)
        )
        * scale,
        exact=not _BOUND.search(
            match.string[max(0, match.start() - 20) : match.start("digits")].rstrip("$€£¥")
        ),
    )


def _counted_thing(word: str) -> str:
    return "" if not word or word in FILLER or word == "pm" else stem(word)


def follows_from(claimed: Quantity, known: Sequence[Quantity]) -> bool:
    """Whether it is a sum, difference, ratio or percentage change of two known values, or their total."""
    return any(claimed.could_be(result) for result in _arithmetic(claimed, known))


def _arithmetic(claimed: Quantity, known: Sequence[Quantity]) -> Iterator[float]:
    yield sum(quantity.value for quantity in known if quantity.unit == claimed.unit)
    for a, b in permutations(known, 2):
        if a.unit == b.unit and a.unit in (claimed.unit, ""):
            yield from (a.value + b.value, a.value - b.value, (a.value + b.value) / 2)
        if a.unit == claimed.unit != b.unit and b.number:
            yield from (a.value * b.number, a.value / b.number)
        if a.unit == b.unit and b.value:
            if claimed.unit == "%":
                yield from (100 * a.value / b.value, 100 * abs(a.value - b.value) / b.value)
            elif claimed.unit in ("x", stem("times")):
                yield a.value / b.value
