"""The run page's list of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from django_stubs_ext import StrOrPromise

from agents.models import Evidence, Provenance, Run
from review.pages.evidence.blocks import Block
from review.pages.evidence.forms import Form, Odd
from review.pages.evidence.kinds import Origin, Piece, decide, only_looks_run, origin_of

PREVIEWED = 20
SUPERSEDED_SHOWN = 200


@dataclass(frozen=True)
class Preview:
    label: StrOrPromise
    blocks: list[Block]
    origin: Origin
    only_looks_run: bool


class Listing:
    def __init__(self, run: Run, live: Sequence[Evidence]) -> None:
        self.redacted = list(
            run.evidence.exclude(redacted_at=None).select_related("attested_by", "redacted_by")
        )
        live = [item for item in live if not item.redacted_at]
        self.current = [item for item in live if not item.is_stale]
        self.stale = [item for item in live if item.is_stale]
        self.rest = self.current[PREVIEWED:]
        self.attested = sum(item.provenance == Provenance.ATTESTED for item in self.current)
        self.observed = len(self.current) - self.attested
        self.rest_failed = sum(item.outcome == "failed" for item in self.rest)
        self._superseded = run.evidence.filter(superseded=True, redacted_at=None)
        self.superseded_count = self._superseded.count()

    def previewed(self) -> list[tuple[Evidence, Preview]]:
        return [(item, preview(item)) for item in self.current[:PREVIEWED]]

    def superseded(self) -> list[Evidence]:
        newest_first = self._superseded.defer("text").select_related("attested_by").reverse()
        return list(newest_first[:SUPERSEDED_SHOWN])


def preview(item: Evidence) -> Preview:
    """Evidence never changes, so its text is loaded for the first preview alone."""
    label, blocks, opening = _opening(Piece.of(item))
    origin = origin_of(item)
    return Preview(origin.label or label, blocks, origin, only_looks_run(item, opening))


@lru_cache(maxsize=1000)
def _opening(piece: Piece) -> tuple[StrOrPromise, list[Block], str]:
    text = Evidence.objects.values_list("text", flat=True).get(id=piece.id)
    form = decide(replace(piece, text=text))
    try:
        return form.label, form.preview(), text[:100]
    except Odd:
        return Form.label, Form(text).preview(), text[:100]
