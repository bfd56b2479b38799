"""The `export_model` command, which writes the active model to a model file."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from archive.classification import model_files
from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.management.base import PigeonholeCommand, add_collection_argument
from archive.management.output import open_output_file


class Command(PigeonholeCommand):
    help = "Write the model in use to one file. It is as confidential as the pages it learned from."

    def add_arguments(self, parser: CommandParser) -> None:
        add_collection_argument(parser)
        parser.add_argument("--output", required=True, type=Path, metavar="PATH")

    def handle(self, *, output: Path, **options: Any) -> None:
        collection = collections.find_collection(name=options["collection"])
        version = collection.active_version
        if not version:
            raise InvalidRequestError(f"“{collection}” has no model yet. Train one first.")
        with open_output_file(output) as file:
            file.write(model_files.export_model(version=version))
        self.write_line(f"Wrote {str(version).lower()} to {output}.")
