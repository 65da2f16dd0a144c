"""Find the passages of the sources that bear on a query."""

import re
from functools import lru_cache

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from agents.gap import Document
from agents.gap.passages import Index, Passage
from agents.gap.words import terms
from agents.tools.base import Context, Effect, Result, Tool
from agents.tools.excerpts import excerpts_of
from agents.wording import counted, listed

PASSAGES_PER_SOURCE = 3
MOST_SOURCES = 5


class Arguments(BaseModel):
    query: str = Field(min_length=1, max_length=300, description="A few words that the passage would use.")
    # For the quoting agent. A model can reword its query, and small ones page blindly past what they need.
    page: SkipJsonSchema[int] = Field(1, ge=1, le=100)


def run(arguments: Arguments, context: Context) -> Result:
    # A reviewer who rejects one passage usually means the document, unless there is no other.
    trusted = {name: text for name, text in context.sources.items() if not context.has_rejected(name)}
    index = _index(tuple((trusted or context.sources).items()))
    by_source: dict[str, list[Passage]] = {}
    for passage in _ranked(index, arguments.query, context):
        by_source.setdefault(passage.document.key, []).append(passage)
    skip = (arguments.page - 1) * PASSAGES_PER_SOURCE
    pages = (passages[skip : skip + PASSAGES_PER_SOURCE] for passages in by_source.values())
    hits = [page for page in pages if page][:MOST_SOURCES]
    hits.sort(key=lambda page: list(context.sources).index(page[0].document.key))
    if not hits:
        return Result("succeeded", "Nothing found.")
    excerpts = tuple(excerpt for passages in hits for excerpt in excerpts_of(passages))
    found = counted(sum(map(len, hits)), "passage")
    return Result("succeeded", f"Found {found} in {listed(page[0].document.key for page in hits)}.", excerpts)


@lru_cache(maxsize=2)
def _index(sources: tuple[tuple[str, str], ...]) -> Index:
    return Index(Document(name, text) for name, text in sources)


def _ranked(index: Index, query: str, context: Context) -> list[Passage]:
    """A passage must speak of the topic. Naming the product, or sharing a number, is not enough."""
    wanted = terms(query)
    names = _names(query, index)
    topic = {term for term in wanted - names if len(term) > 1 and not term[0].isdigit()} or wanted
    about = {passage.document.key for name in names for passage in index.having(name)}
    about |= {key for key, title in index.title_terms.items() if title & names}
    scores = {
        passage: score
        for passage, score in _scores(index, wanted, topic).items()
        if (passage.document.key in about or not about)
        and not context.has_rejected(passage.document.key, passage.text)
    }
    floor = 0.3 * max(scores.values(), default=0)
    return sorted((p for p in scores if scores[p] >= floor), key=lambda p: (-scores[p], p.span))


def _scores(index: Index, wanted: frozenset[str], topic: frozenset[str] | set[str]) -> dict[Passage, float]:
    """A heading says little itself, so it lends its words to what stands under it."""
    weights = {term: index.weight(term) for term in sorted(wanted)}
    scores: dict[Passage, float] = {}
    for passage in index.passages:
        own, lent = passage.terms & wanted, passage.context & wanted
        if (own | lent) & topic and not passage.is_heading:
            scores[passage] = sum(w if t in own else w / 2 for t, w in weights.items() if t in own | lent)
    return scores


def _names(query: str, index: Index) -> frozenset[str]:
    """Capitalised words. The first counts only if it is possessive or a source is named after it."""
    later = re.findall(r"(?<=[\w,] )[A-Z][a-z]+|^[A-Z][a-z]+(?=['’]s)", query)
    first = terms("".join(re.findall(r"^[A-Z][a-z]+", query)))
    return terms(" ".join(later)) | {
        t for t in first if any(t in title for title in index.title_terms.values())
    }


TOOL = Tool("search_sources", "Find passages in the sources by their words.", Effect.READ, Arguments, run)
