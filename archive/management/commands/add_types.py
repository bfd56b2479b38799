"""The `add_types` command, which adds document types to a collection."""

from typing import Any

from django.core.management.base import CommandParser

from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.management.base import PigeonholeCommand, add_collection_argument
from archive.names import clean_name
from archive.workers.waiting import wait_for_follow_ups


class Command(PigeonholeCommand):
    help = "Add document types to a collection."

    def add_arguments(self, parser: CommandParser) -> None:
        add_collection_argument(parser)
        parser.add_argument("names", nargs="+", metavar="TYPE")

    def handle(self, *, names: list[str], **options: Any) -> None:
        collection = collections.ensure_collection(name=options["collection"])
        errors = []
        for name in names:
            try:
                collections.add_types(collection=collection, names=[clean_name(name)])
            except InvalidRequestError as error:
                errors.append(str(error))
        wait_for_follow_ups(collection)
        type_names = ", ".join(map(str, collection.types.active()))
        self.write_line(f"Types in “{collection}”: {type_names}")
        self.fail_on_errors(errors)
