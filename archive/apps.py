"""The app configuration, which connects the database signal handlers."""

from typing import Any

from django.apps import AppConfig
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate, pre_migrate


class ArchiveConfig(AppConfig):
    name = "archive"

    def ready(self) -> None:
        """Connect the handlers that configure sessions and maintain the triggers."""
        from archive.models import triggers

        connection_created.connect(_configure_session)
        pre_migrate.connect(triggers.drop_before_migration, sender=self)
        post_migrate.connect(triggers.install_after_migration, sender=self)


def _configure_session(connection: Any, **signal_kwargs: Any) -> None:
    """Set the parameters of a new PostgreSQL session.

    With a lower `work_mem`, bitmap scans turn lossy and recheck each page that a search matches.
    JIT compilation and starting parallel workers take longer than almost any of our queries.
    """
    if connection.vendor == "postgresql":
        for setting in ("work_mem = '64MB'", "jit = off", "max_parallel_workers_per_gather = 0"):
            connection.connection.execute(f"SET {setting}")
