"""The words that carry a text's content, in a form that survives inflection."""

import re
from collections.abc import Iterator
from functools import lru_cache

from Stemmer import Stemmer

from agents.gap.types import Span

HAN = "\u3400-\u9fff"
_TOKEN = re.compile(rf"[{HAN}]+|\d+(?:[.,]\d+)*|[^\W\d_{HAN}]+")
_IS_HAN = re.compile(f"[{HAN}]")

_FILLER = """
    a about according after all also although an and any are as at based be because been before being
    between both but by can could did do does during each either for from had has have he her here him
    his how however i if in into is it its just ll may me might more most much must my now of on only or
    other our out over overall per re s shall she should since so some such t than that the their them
    then there therefore these they this those through thus to too under up us ve very was we were what
    when where whether which while who whose why will with would you your
"""
FILLER = frozenset(_FILLER.split())

# Everyday pairs that a stemmer cannot join, though a goal often uses one and its sources the other.
_SAME = {"cost": "price", "weigh": "weight"}


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    # A stemmer keeps state while it works, so threads cannot share one.
    root: str = Stemmer("english").stemWord(word)
    return _SAME.get(root, root)


def terms_with_spans(text: str) -> Iterator[tuple[str, Span]]:
    """Stems, numbers without separators, and pairs of Chinese characters."""
    for match in _TOKEN.finditer(text):
        token, start = match[0].lower(), match.start()
        if _IS_HAN.match(token):
            for offset in range(max(1, len(token) - 1)):
                pair = token[offset : offset + 2]
                yield pair, Span(start + offset, start + offset + len(pair))
        elif token[0].isdigit():
            yield token.replace(",", ""), Span(*match.span())
        elif token not in FILLER:
            yield stem(token), Span(*match.span())


def terms(text: str) -> frozenset[str]:
    return frozenset(term for term, _ in terms_with_spans(text))
