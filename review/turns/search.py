"""Find runs by the words of their goal, or by their id."""

import re
from typing import Annotated

from django.db.models import Q, QuerySet
from pydantic import StringConstraints

from agents.models import Run

Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]

# The start of an id, alone or in a run's address. A shorter one would match by chance.
_ID = re.compile(r"(?:.*/runs/)?([0-9a-f]{6}[0-9a-f-]*)(?:/.*)?", re.IGNORECASE)


def matching(runs: QuerySet[Run], words: str) -> QuerySet[Run]:
    """Each word may be part of a longer one, so text that has no spaces is found too."""
    return runs.filter(*map(_has, words.split()))


def _has(word: str) -> Q:
    # SQLite's LIKE ignores case only in ASCII. Its regular expressions know the rest, but are slower.
    is_simple = all(letter.isascii() or letter.lower() == letter.upper() for letter in word)
    lookup, sought = ("icontains", word) if is_simple else ("iregex", re.escape(word))
    found = Q(**{f"goal__title__{lookup}": sought}) | Q(**{f"goal__description__{lookup}": sought})
    if named := _ID.fullmatch(word):
        found |= Q(id__istartswith=named[1])
    return found
