"""The `verify` command, which checks the fixity of every original."""

from typing import Any

from django.core.management.base import CommandError, CommandParser
from tqdm import tqdm

from archive.documents import collections
from archive.exports.context import iter_id_chunks
from archive.management.base import PigeonholeCommand
from archive.models import Scan
from archive.storage import fixity


class Command(PigeonholeCommand):
    help = "Check every original against the hash that it had on receipt."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--collection", metavar="NAME", help="default: all")

    def handle(self, *, collection: str | None, **options: Any) -> None:
        scans = Scan.objects.select_related("batch__collection")
        if collection:
            scans = scans.filter(batch__collection=collections.find_collection(name=collection))
        # Loaded in chunks, so that no query stays open while the results are written.
        scan_iterator = (
            scan for ids, _ in iter_id_chunks(scans) for scan in scans.filter(pk__in=ids)
        )
        error_count = 0
        for scan in tqdm(scan_iterator, "Checking", scans.count(), unit=" files", delay=1):
            if error := fixity.verify_scan(scan):
                error_count += 1
                self.stderr.write(f"{error}: {scan.batch.collection}/{scan.batch}/{scan.path}")
        if error_count:
            raise CommandError(
                f"Missing or changed: {error_count:,}. Add the files again, or `restore` a backup."
            )
        self.write_line(f"All {scans.count():,} originals are as they were received.")
