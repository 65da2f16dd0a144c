"""Bring the database up to date before a command uses it."""

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from config import first_tables


def migrate() -> None:
    # `serve` and `token` may both be the first to start.
    with FileLock(settings.DATA_DIR / "migrate.lock"):
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise CommandError(f"The database cannot be opened: {error}") from None
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            first_tables.create_if_empty()
            call_command("migrate", verbosity=0, interactive=False)
