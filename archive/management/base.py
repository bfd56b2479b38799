"""The base class of the commands: database preparation, error messages and exit codes."""

from collections.abc import Sequence
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from archive.errors import InvalidRequestError
from archive.storage.backends import STORAGE_ERRORS
from archive.workers.startup import prepare_database
from classifier.errors import ClassifierError

SIGINT_EXIT_CODE = 130
DEFAULT_ERROR_SUMMARY = "{count:,} refused, as listed above. Any others were taken."
INFRASTRUCTURE_ERRORS: tuple[type[Exception], ...] = (OperationalError, *STORAGE_ERRORS)


class PigeonholeCommand(BaseCommand):
    """A command that reports expected failures as one message, without a traceback."""

    requires_system_checks = ()
    suppressed_base_arguments = {  # noqa: RUF012
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def execute(self, *args: Any, **options: Any) -> None:
        """Prepare the database, run the command, and convert expected errors to `CommandError`."""
        try:
            prepare_database()
            super().execute(*args, **options)
        except (InvalidRequestError, ClassifierError) as error:
            raise CommandError(str(error)) from error
        except INFRASTRUCTURE_ERRORS as error:
            raise CommandError(f"{error}. `doctor` checks the set-up.") from error
        except KeyboardInterrupt:
            raise CommandError(
                "Stopped. Nothing is lost: run the same command again to finish.",
                returncode=SIGINT_EXIT_CODE,
            ) from None

    def write_line(self, line: str) -> None:
        """Write `line` to standard output and flush it, so that a pipe receives it at once."""
        self.stdout.write(line)
        self.stdout.flush()

    def fail_on_errors(self, errors: Sequence[str], summary: str = DEFAULT_ERROR_SUMMARY) -> None:
        """Print `errors` to standard error and, if there are any, raise `CommandError`.

        `summary` is its message, as a format string with the field `count`.
        """
        for error in errors:
            self.stderr.write(error)
        if errors:
            raise CommandError(summary.format(count=len(errors)))


def add_collection_argument(parser: CommandParser) -> None:
    """Add the required option `--collection NAME`."""
    parser.add_argument("--collection", required=True, metavar="NAME")
