"""Bring the database up to date before a command uses it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from filelock import FileLock

from config import first_tables

# Every release must use the same number, or two releases could migrate at once.
ADVISORY_LOCK = int.from_bytes(b"holdgate")

# An app's label and a migration's name.
Migration = tuple[str, str]


def migrate() -> None:
    with migration_lock():
        if pending():
            first_tables.create_if_empty()
            call_command("migrate", verbosity=0, interactive=False)


@contextmanager
def migration_lock() -> Iterator[None]:
    """Several commands may be the first to start, and on PostgreSQL they may be on several hosts."""
    if connection.vendor == "sqlite":
        # Before connecting, since two first connections can collide as they turn on the write-ahead log.
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            connect()
            yield
        return
    connect()
    _execute("SELECT pg_advisory_lock(%s)")
    try:
        yield
    finally:
        with suppress(DatabaseError):  # A lost connection has let go already.
            _execute("SELECT pg_advisory_unlock(%s)")


def _execute(locking: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(locking, [ADVISORY_LOCK])


def connect() -> None:
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        raise CommandError(f"The database cannot be opened: {' '.join(str(error).split())}") from None


def pending() -> list[Migration]:
    """Those still to be applied. Refuses a database that a newer release has migrated."""
    executor = MigrationExecutor(connection)
    require_known(executor.loader)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    return [(migration.app_label, migration.name) for migration, _ in plan]


def require_known(loader: MigrationLoader) -> None:
    """An app that is not installed is no sign of a newer release: its tables are never touched."""
    own = [key for key in loader.applied_migrations if key[0] in loader.migrated_apps]
    if newer := unknown(own, loader):
        raise CommandError(
            f"The database is newer than this Holdgate, which lacks its migration {'.'.join(newer[0])}. "
            "Upgrade Holdgate, or restore a backup that this release made."
        )


def unknown(applied: Iterable[Migration], loader: MigrationLoader) -> list[Migration]:
    replaced = {key for migration in loader.disk_migrations.values() for key in migration.replaces}
    return sorted(set(applied) - loader.disk_migrations.keys() - replaced)


def sqlite_file() -> Path | None:
    return Path(connection.settings_dict["NAME"]).resolve() if connection.vendor == "sqlite" else None


def is_absent() -> bool:
    """For a command that only reads: connecting would make an empty file."""
    return (file := sqlite_file()) is not None and not file.exists()


def described() -> str:
    if file := sqlite_file():
        return f"SQLite at {file}"
    given = connection.settings_dict
    return f"PostgreSQL at {given['HOST'] or 'its local socket'}:{given['PORT'] or 5432}/{given['NAME']}"
