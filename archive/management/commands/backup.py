"""The `backup` command, which creates or updates a backup directory."""

from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from archive.documents import collections
from archive.maintenance import backups
from archive.management.base import PigeonholeCommand


class Command(PigeonholeCommand):
    help = "Copy the originals, decisions, models and accounts to a folder, while work goes on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "directory", type=Path, metavar="FOLDER", help="new, or of an earlier backup"
        )
        parser.add_argument("--collection", metavar="NAME", help="default: all")

    def handle(self, *, directory: Path, collection: str | None, **options: Any) -> None:
        report = backups.create_backup(
            directory=directory,
            collection=collections.find_collection(name=collection) if collection else None,
            progress=partial(tqdm, desc="Copying", unit=" files", delay=1),
        )
        names = ", ".join(report.collection_names) or "none"
        self.write_line("\n".join([f"Collections in {directory}: {names}", *report.notices]))
        self.fail_on_errors(report.errors, "Files not backed up: {count:,}. All the rest is.")
