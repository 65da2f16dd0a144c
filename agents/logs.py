"""Which run a log line is about."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import UUID

_RUN: ContextVar[str | None] = ContextVar("run", default=None)


@contextmanager
def about(run_id: UUID | str | None) -> Iterator[None]:
    """Whatever is logged inside, by any library, carries this id. A new thread starts without it."""
    token = _RUN.set(str(run_id) if run_id else None)
    try:
        yield
    finally:
        _RUN.reset(token)


def current_run() -> str | None:
    return _RUN.get()
