"""Copies collections between databases, each of which may be SQLite or PostgreSQL.

It uses the historical models of the source's schema, so it also serves before an upgrade. Code on
that path must not depend on current model or field names.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.core.management.color import no_style
from django.db import OperationalError, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Max, Q

from archive.jobs.claims import UNCLAIMED
from archive.maintenance.account_copy import AccountCopier
from archive.maintenance.schema import find_collection_lookups, find_transient_references
from archive.models import Job
from archive.outages import is_deadlock

ROW_BATCH_SIZE = 500


@contextmanager
def open_database(path: Path | None = None) -> Iterator[str]:
    """Yield a temporary alias for the SQLite file `path`.

    Without `path`, the alias is a consistent snapshot of the default database.
    """
    alias = uuid4().hex
    config = dict(connections.settings["default"])
    is_sqlite = connections["default"].vendor == "sqlite"
    if path:
        config |= {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": {}}
    elif is_sqlite:
        config["OPTIONS"] = {"timeout": settings.DATABASES["default"]["OPTIONS"]["timeout"]}
    connections.settings[alias] = config
    try:
        if path:
            yield alias
            return
        with transaction.atomic(alias), connections[alias].cursor() as cursor:
            if not is_sqlite:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield alias
    finally:
        connections[alias].close()
        del connections[alias]
        del connections.settings[alias]


def get_applied_migrations(alias: str) -> list[tuple[str, str]]:
    """Return the sorted (app label, name) pairs of the migrations applied to `alias`.

    A squashed migration stands for those that it replaces, if all of them are applied.
    """
    loader = MigrationExecutor(connections[alias]).loader
    return sorted(loader.applied_migrations.keys() & loader.graph.nodes.keys())


def get_historical_apps(alias: str) -> Any:
    """Return the model registry that matches the schema of `alias`."""
    loader = MigrationExecutor(connections[alias]).loader
    return loader.project_state(get_applied_migrations(alias)).apps


def get_collection_rows(apps: Any, model_name: str, alias: str, collection_ids: list[int]) -> Any:
    """Return the rows of `model_name` that belong to `collection_ids`, ordered by id."""
    model = apps.get_model("archive", model_name)
    lookup = find_collection_lookups(apps)[model]
    rows = model._base_manager.using(alias).filter(**{f"{lookup}__in": collection_ids})
    return rows.order_by("pk")


def get_collection_ids(apps: Any, alias: str, condition: Q) -> list[int]:
    """Return the sorted ids of the collections that match `condition`, and of their trash."""
    collections = apps.get_model("archive", "Collection")._base_manager.using(alias)
    ids = set(collections.filter(condition).values_list("pk", flat=True))
    # An empty condition already matches the trash. Before migration 0019, where it is the only
    # condition used, `trash_for` does not exist.
    if condition:
        ids.update(collections.filter(trash_for__in=ids).values_list("pk", flat=True))
    return sorted(ids)


def copy_rows(
    apps: Any, source: str, target: str, collection_ids: list[int], *, with_accounts: bool
) -> list[str]:
    """Copy `collection_ids` and their rows from the alias `source` to `target`, atomically.

    Ids are offset by each target table's maximum. Return the usernames of the members who get no
    role because a different account has their name in `target`.
    """
    models = list(find_collection_lookups(apps))
    connection = connections[target]
    with transaction.atomic(target), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            _lock_tables(target, [model._meta.db_table for model in models])
        accounts = AccountCopier(apps, source, target)
        if with_accounts:
            accounts.copy_into_empty_target()
        name_conflicts: dict[int, str] = {}
        id_offsets = {model.__name__: _get_max_id(model, target) for model in models}
        for model in models:
            # Preserve creation times. This alters only the historical model.
            for field in model._meta.fields:
                field.auto_now_add = False
            rows = get_collection_rows(apps, model.__name__, source, collection_ids)
            if model.__name__ == "Job":
                rows = rows.filter(**dict.fromkeys(find_transient_references(model)))
            if model.__name__ == "Membership":
                name_conflicts = accounts.find_name_conflicts(rows.values("user"))
                rows = rows.exclude(user__in=name_conflicts)
            for chunk in batched(rows.iterator(ROW_BATCH_SIZE), ROW_BATCH_SIZE, strict=False):
                for row in chunk:
                    _remap_keys(row, id_offsets, accounts.map_user_id)
                    _remap_json_ids(row, id_offsets)
                    if model.__name__ == "Job":
                        _reset_job(row)
                model._base_manager.using(target).bulk_create(chunk)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    return list(name_conflicts.values())


def _reset_job(job: Any) -> None:
    """Detach `job` from the source's broker and workers, and from previews that are not copied."""
    if job.kind == Job.Kind.EMBED_PAGE:
        job.kind = Job.Kind.OCR_PAGE
    vars(job).update(UNCLAIMED, task_id=None, payload=None, pixels=b"", setup_error="")


def _get_max_id(model: Any, alias: str) -> int:
    return model._base_manager.using(alias).aggregate(max_id=Max("pk"))["max_id"] or 0


def _remap_keys(row: Any, id_offsets: dict[str, int], map_user_id: Callable[[int], int]) -> None:
    """Translate the primary and foreign keys of `row`. Clear references to uncopied tables."""
    for field in row._meta.concrete_fields:
        source_id = getattr(row, field.attname)
        if source_id is None or not (field.is_relation or field.primary_key):
            continue
        model_name = (field.related_model or field.model).__name__
        if model_name == "User":
            target_id = map_user_id(source_id)
        elif model_name in id_offsets:
            target_id = source_id + id_offsets[model_name]
        else:
            target_id = None
        row.__dict__[field.attname] = target_id


def _remap_json_ids(row: Any, id_offsets: dict[str, int]) -> None:
    """Offset the ids that `row` stores in JSON fields."""
    if not any(id_offsets.values()):
        # The target is empty, as for a backup, whose schema may predate the field names below.
        return
    model_name = row._meta.object_name
    if model_name == "Document" and row.superseded_page_ids:
        row.superseded_page_ids = [pk + id_offsets["Page"] for pk in row.superseded_page_ids]
    if model_name == "ModelVersion":
        row.validation_predictions = {
            str(int(document_id) + id_offsets["Document"]): type_index
            for document_id, type_index in row.validation_predictions.items()
        }
        row.label_errors = _offset_first_column(row.label_errors, id_offsets["Decision"])
        if snapshot := row.training_snapshot:
            snapshot["types"] = _offset_first_column(snapshot["types"], id_offsets["DocumentType"])


def _offset_first_column(entries: list[list[Any]], offset: int) -> list[list[Any]]:
    return [[pk + offset, *columns] for pk, *columns in entries]


def _lock_tables(alias: str, tables: list[str]) -> None:
    """Block writes to `tables`. Retry on deadlock, since writers lock them in any order."""
    while True:
        try:
            with transaction.atomic(alias), connections[alias].cursor() as cursor:
                cursor.execute(f"LOCK TABLE {', '.join(tables)} IN EXCLUSIVE MODE")
        except OperationalError as error:
            if not is_deadlock(error):
                raise
        else:
            return
