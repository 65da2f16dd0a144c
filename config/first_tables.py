"""Give an empty database its tables straight from the models.

Replaying the migrations takes several seconds, as Django rebuilds its picture of every model at each step.
tests/config/test_first_tables.py holds the two ways to the same result.
"""

from django.apps import apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def create_if_empty() -> None:
    """In one transaction, so that a start that is cut short leaves the database empty."""
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations:
        return
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.app_label in executor.loader.migrated_apps and model._meta.can_migrate(connection):
                editor.create_model(model)
        for migration, _ in plan:
            executor.record_migration(migration)
