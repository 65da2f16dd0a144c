"""One numbered page of a list's ids."""

from uuid import UUID

from django.core.paginator import Page, Paginator
from django.db.models import Count, QuerySet, Window

from agents.models import Run

PAGE_SIZE = 50
_LAST_NUMBER = 10**9  # Far beyond it, an offset overflows.


def page_of(runs: QuerySet[Run], number: str | None, *, is_costly: bool) -> "Page[UUID]":
    """A costly filter is applied once, for the page and the count together. An index counts faster alone."""
    paginator = Paginator(runs.values_list("id", flat=True), PAGE_SIZE)
    wanted = _number(number)
    if not is_costly or not 1 <= wanted <= _LAST_NUMBER:
        return paginator.get_page(wanted)
    start = (wanted - 1) * PAGE_SIZE
    rows = list(runs.values_list("id", Window(Count("*")))[start : start + PAGE_SIZE])
    if start and not rows:
        return paginator.get_page(wanted)  # It finds the last page.
    paginator.count = rows[0][1] if rows else 0
    return Page([run_id for run_id, _ in rows], wanted, paginator)


def _number(asked: str | None) -> int:
    try:
        return int(asked or 1)
    except ValueError:
        return 1
