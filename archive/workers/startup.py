"""Prepares the database and the encoder's weights before child processes start."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from archive.errors import InvalidRequestError
from archive.models import triggers
lazy from archive.maintenance import backups
lazy from classifier.encoders.weights import SIGLIP2_WEIGHTS, download_weights
lazy from classifier.reading.ocr import languages

logger = logging.getLogger(__name__)

MIGRATION_LOCK_ID = 7_146_001


def prepare_database() -> None:
    """Bring the schema and the triggers up to date, backing up an existing database first.

    Raise `InvalidRequestError` if the database is unreachable or from a later release.
    """
    try:
        with _get_host_lock(), _hold_advisory_lock():
            _upgrade_database()
    except OperationalError as error:
        raise InvalidRequestError(f"The database cannot be opened: {error}") from error


def prepare_workers() -> None:
    """Check for Tesseract, and download the encoder's weights."""
    languages.find_tessdata_directory()
    download_weights(SIGLIP2_WEIGHTS)


def _upgrade_database() -> None:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if any(key not in loader.disk_migrations for key in loader.applied_migrations):
        raise InvalidRequestError("The database is from a later Pigeonhole. Upgrade this one.")
    if not executor.migration_plan(loader.graph.leaf_nodes()):
        # The last upgrade may have been interrupted between the migrations and the triggers.
        triggers.install_if_missing(connection)
        return
    migrated_apps = {app_label for app_label, _ in loader.applied_migrations}
    if {"archive", "authtoken"} <= migrated_apps:
        logger.warning("Upgrading. The database as it was: %s", backups.back_up_before_upgrade())
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def _hold_advisory_lock() -> Iterator[None]:
    """On PostgreSQL, hold the lock that keeps other hosts from migrating concurrently."""
    if connection.vendor != "postgresql":
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK_ID])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK_ID])


def _get_host_lock() -> FileLock:
    """Return the file lock that serializes start-up among this host's commands."""
    return FileLock(settings.DATA_DIR / "preparation.lock")
