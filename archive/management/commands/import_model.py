"""The `import_model` command, which activates a model file in a collection."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from archive.classification import model_files
from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.management.base import PigeonholeCommand, add_collection_argument
from archive.management.training_progress import wait_for_training
from archive.workers.waiting import CommandSupervisor


class Command(PigeonholeCommand):
    help = "Put an exported model in use, adding the types that the collection lacks."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        add_collection_argument(parser)

    def handle(self, *, file: Path, **options: Any) -> None:
        if not file.is_file():
            raise InvalidRequestError(f"There is no file {file}.")
        collection = collections.ensure_collection(name=options["collection"])
        with file.open("rb") as model_file:
            version = model_files.import_model(collection=collection, file=model_file)
        with CommandSupervisor() as supervisor:
            wait_for_training(supervisor, version, self.write_line)
        self.write_line(f"The model is in use as {str(version).lower()}.")
