"""The `watch` command, which ingests files as they appear in a directory."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.ingest.directories import LocalFile, get_directory_name, ingest_local_file
from archive.ingest.rescans import resolution
from archive.ingest.uploads import get_known_files
from archive.ingest.watcher import DirectoryWatcher
from archive.management.base import PigeonholeCommand
from archive.management.ingest_options import add_ingest_arguments, prepare_collection
from archive.models import Batch, Scan
from archive.workers.waiting import CommandSupervisor

POLL_INTERVAL_SECONDS = 2


class Command(PigeonholeCommand):
    help = "Take in each file that appears in a folder, once it is finished. Ctrl-C stops."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("directory", type=Path, metavar="FOLDER")
        add_ingest_arguments(parser)
        parser.add_argument(
            "--quiet-seconds",
            type=float,
            default=20,
            metavar="N",
            help="how long a file must stay unchanged (default: 20)",
        )

    def handle(self, *, directory: Path, labels_from_folders: bool, **options: Any) -> None:
        if not directory.is_dir():
            raise InvalidRequestError(f"{directory} is not a folder.")
        self.printed_warnings: set[str] = set()
        self.reported_scan_ids: set[int] = set()
        collection = prepare_collection(options)
        batch = collections.ensure_batch(
            collection=collection,
            name=options["batch"] or get_directory_name(directory),
            split=options["split"],
        )
        known_files = get_known_files(batch, uses_directory_labels=labels_from_folders)
        watcher = DirectoryWatcher(
            directory,
            options["quiet_seconds"],
            known_files,
            lambda error: self._warn_once(str(error)),
        )
        self.write_line(f"Watching {directory} for the batch “{batch}”. Press Ctrl-C to stop.")
        self.started_at = timezone.now()
        with suppress(KeyboardInterrupt), CommandSupervisor() as supervisor:
            while True:
                for local_file in watcher.iter_finished_files():
                    if not self._ingest_file(batch, local_file, labels_from_folders):
                        watcher.forget_file(local_file)
                self._report_scans(batch)
                supervisor.ensure_workers_for(collection.jobs.all())
                supervisor.wait_for_failure(POLL_INTERVAL_SECONDS)

    def _ingest_file(
        self, batch: Batch, local_file: LocalFile, uses_directory_labels: bool
    ) -> bool:
        """Store one file as a scan. Return False, after a warning, if it was rejected."""
        try:
            scan, is_new = ingest_local_file(
                batch=batch, local_file=local_file, uses_directory_labels=uses_directory_labels
            )
        except InvalidRequestError as error:
            self._warn_once(str(error))
            return False
        if is_new:
            self.write_line(f"Received {scan.path}")
        elif scan.state == Scan.State.SUPERSEDED:
            self.write_line(resolution.describe_repeated_upload(scan))
        return True

    def _report_scans(self, batch: Batch) -> None:
        """Report each failed scan, and each scan superseded since the start, once."""
        for scan in batch.scans.exclude(error_code=""):
            self._warn_once(f"{scan.path} {scan.error_message}")
        superseded_scans = batch.scans.filter(
            state=Scan.State.SUPERSEDED, superseded_at__gte=self.started_at
        )
        for scan in superseded_scans:
            if scan.pk not in self.reported_scan_ids:
                self.reported_scan_ids.add(scan.pk)
                self.write_line(resolution.describe_supersession(scan))

    def _warn_once(self, message: str) -> None:
        """Write `message` to standard error, unless an earlier poll has."""
        if message not in self.printed_warnings:
            self.printed_warnings.add(message)
            self.stderr.write(message)
