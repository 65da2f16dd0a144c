"""Holdgate's own English, in the language of the page that is being drawn."""

import gettext
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from django.utils import translation

from agents import wording
from review.languages.phrasebook import Phrasebook

LOCALE = Path(__file__).resolve().parent.parent / "locale"


def catalog_path(language: str, name: str) -> Path:
    return LOCALE / translation.to_locale(language) / "LC_MESSAGES" / name


def entries(compiled: Path) -> dict[str, str]:
    with compiled.open("rb") as file:
        # gettext has no public way to list a catalog. Django reads this attribute too.
        found: dict[str, str] = vars(gettext.GNUTranslations(file))["_catalog"]
    return {english: translated for english, translated in found.items() if english}


@cache
def _phrasebook(language: str | None) -> Phrasebook | None:
    path = catalog_path(language or "en", "said.mo")
    return Phrasebook(entries(path)) if path.exists() else None


def said(text: str) -> str:
    """For what Holdgate recorded or raised. Never store the result, and never pass a user's own text."""
    book = _phrasebook(translation.get_language())
    return book.translate(str(text)) if book else text


def listed(items: Iterable[str], joiner: str = "and") -> str:
    book = _phrasebook(translation.get_language())
    return book.listed([str(item) for item in items], joiner) if book else wording.listed(items, joiner)
