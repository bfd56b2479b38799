"""The `restore` command, which restores collections and repairs originals from a backup."""

from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from archive.maintenance import backups
from archive.management.base import PigeonholeCommand


class Command(PigeonholeCommand):
    help = "Add a backup's collections to this installation, and mend damaged originals."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("backup", type=Path, metavar="BACKUP")
        parser.add_argument("--collection", metavar="NAME", help="default: all")

    def handle(self, *, backup: Path, collection: str | None, **options: Any) -> None:
        progress = partial(tqdm, desc="Copying", unit=" files", delay=1)
        report = backups.restore_backup(backup=backup, name=collection, progress=progress)
        names = ", ".join(report.collection_names) or "none"
        summary = f"Files restored: {report.file_count:,}. New collections: {names}"
        self.write_line("\n".join([summary, *report.notices]))
        self.fail_on_errors(report.errors, "Files not restored: {count:,}. All the rest is.")
