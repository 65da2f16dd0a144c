"""Make redacted bytes leave SQLite's files.

`secure_delete` is not enough: rows that moved between pages leave copies in the space that they left.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.db import OperationalError, connection
from django.db.backends.utils import CursorWrapper

from agents.harness.change import SQLITE_WRITER

# Every writer waits meanwhile, and a reader such as a backup may stay for minutes.
WAIT_MILLISECONDS = 1000

logger = logging.getLogger(__name__)


def ask() -> None:
    """Call inside the transaction. The note outlives a crash, and the sweep then finds it."""
    if connection.vendor == "sqlite":
        Path(settings.DATA_DIR, f"wipe-{uuid4().hex}.due").touch()


def wipe_if_due() -> bool:
    """False if the bytes may still be there, such as while another process reads an older state."""
    if not (notes := list(Path(settings.DATA_DIR).glob("wipe-*.due"))):
        return True
    try:
        _rewrite_the_file()
    except OperationalError as error:
        logger.warning("Redacted text is still in the database's files, for the next sweep: %s", error)
        return False
    for note in notes:
        note.unlink(missing_ok=True)
    return True


def _rewrite_the_file() -> None:
    with SQLITE_WRITER, connection.cursor() as cursor, _impatient(cursor):
        # First, so that a reader who stays makes no sweep add another copy of the database to the log.
        for statement in ("PRAGMA wal_checkpoint(TRUNCATE)", "VACUUM", "PRAGMA wal_checkpoint(TRUNCATE)"):
            cursor.execute(statement)
            if (answer := cursor.fetchone()) and answer[0]:
                raise OperationalError("Another connection is still reading the database.")


@contextmanager
def _impatient(cursor: CursorWrapper) -> Iterator[None]:
    cursor.execute("PRAGMA busy_timeout")
    (usual,) = cursor.fetchone()
    cursor.execute(f"PRAGMA busy_timeout={WAIT_MILLISECONDS}")
    try:
        yield
    finally:
        cursor.execute(f"PRAGMA busy_timeout={usual}")
