"""The CSV index of a multi-file export, which maps each file to its document."""

from collections.abc import Callable, Iterator
from tempfile import TemporaryFile

from archive.exports.base import ExportFile
from archive.exports.context import ExportContext
from archive.exports.descriptions import describe_type_provenance, get_settled_type_name
from archive.exports.formats.tables import (
    BYTE_ORDER_MARK,
    LOCATION_COLUMNS,
    format_csv_line,
    serialize_document,
    serialize_metadata,
)
from archive.exports.packaging import iter_file_chunks
from archive.models import Document
from archive.models.documents import METADATA_FIELDS

INDEX_FILENAME = "(index).csv"
INDEX_COLUMNS = ("file", *LOCATION_COLUMNS, "settled_type", *METADATA_FIELDS, "note")


def append_index_file(
    context: ExportContext, generate_files: Callable[[Document], Iterator[ExportFile]]
) -> Iterator[ExportFile]:
    """Yield the result of `generate_files` for each document, and then an index of those files."""
    with TemporaryFile() as index_file:
        index_file.write(BYTE_ORDER_MARK + format_csv_line(INDEX_COLUMNS))
        for document in context:
            for export_file in generate_files(document):
                index_file.write(format_index_line(export_file.name, document))
                yield export_file
        yield ExportFile(INDEX_FILENAME, iter_file_chunks(index_file))


def format_index_line(filename: str, document: Document) -> bytes:
    """Return the CSV line, in `INDEX_COLUMNS`, that assigns `filename` to `document`."""
    row = serialize_document(document)
    return format_csv_line(
        [
            filename,
            *(row[column] for column in LOCATION_COLUMNS),
            get_settled_type_name(document),
            *serialize_metadata(document).values(),
            describe_type_provenance(document),
        ]
    )
