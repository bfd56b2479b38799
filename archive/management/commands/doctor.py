"""The `doctor` command, which runs the health checks."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from archive.maintenance import health


# Not a `PigeonholeCommand`, which would migrate the database or fail on a broken set-up.
class Command(BaseCommand):
    help = "Check the set-up, and name the fix for what is broken. It changes nothing."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--worker", action="store_true", help="only whether one runs on this host"
        )

    def handle(self, *, worker: bool, **options: Any) -> None:
        if worker:
            if not health.has_local_worker():
                raise CommandError("No worker is running on this host. Run `worker`.")
            return
        results = list(health.run_health_checks())
        for check_name, error, detail in results:
            self.stdout.write(f"{check_name}: {error or detail or 'fine'}")
        if error_count := sum(bool(result.error) for result in results):
            raise CommandError(f"To fix: {error_count}.")
