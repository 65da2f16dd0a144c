"""Read a run as it stood at one moment, so that the digest shown is the digest of what is shown."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

# Not transaction.atomic(): on SQLite that takes the write lock, and readers would queue behind workers.
_BEGIN = {
    "sqlite": "BEGIN DEFERRED",
    # It locks no row, so it may pause for as long as packing an archive takes.
    "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "
    "SET LOCAL idle_in_transaction_session_timeout = 0",
}


@contextmanager
def consistent_read() -> Iterator[None]:
    with connection.cursor() as cursor:
        cursor.execute(_BEGIN[connection.vendor])
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
