"""Writes an Excel workbook with one row per document."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils import get_column_letter

from archive.exports.context import ExportContext
from archive.exports.escaping import escape_formula
from archive.exports.formats.tables import (
    COLUMNS,
    iter_recorded_documents,
    serialize_document,
    serialize_metadata,
)
from archive.exports.packaging import iter_file_chunks
from archive.exports.xml import sanitize_xml_text
from archive.models.documents import METADATA_FIELDS

# Excel's limit is 1,048,576 rows.
ROWS_PER_SHEET = 1_000_000
HEADER = (*COLUMNS, *METADATA_FIELDS)
# In characters.
COLUMN_WIDTHS = {"path": 45, "type": 24, "title": 35, "batch": 18, "status": 15}
DEFAULT_COLUMN_WIDTH = 14


def write_xlsx(context: ExportContext) -> Iterator[bytes]:
    """Yield the bytes of a workbook, which has a new sheet every `ROWS_PER_SHEET` documents."""
    workbook = Workbook(write_only=True)
    sheet = _add_sheet(workbook)
    for index, document in enumerate(iter_recorded_documents(context)):
        if index > 0 and index % ROWS_PER_SHEET == 0:
            sheet = _add_sheet(workbook)
        row = serialize_document(document) | serialize_metadata(document)
        sheet.append(
            [
                _create_text_cell(sheet, value) if isinstance(value, str) else value
                for value in row.values()
            ]
        )
    with TemporaryFile() as file:
        workbook.save(file)
        yield from iter_file_chunks(file)


def _add_sheet(workbook: Workbook) -> Any:
    sheet = workbook.create_sheet("Documents")
    sheet.freeze_panes = "A2"
    for number, name in enumerate(HEADER, 1):
        width = COLUMN_WIDTHS.get(name, DEFAULT_COLUMN_WIDTH)
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.append(HEADER)
    return sheet


def _create_text_cell(sheet: Any, text: str) -> Any:
    """Return a cell of the string type, which Excel never evaluates as a formula.

    Only text that already looks escaped is escaped, because a label import unescapes every cell.
    """
    if text.startswith("'"):
        text = escape_formula(text)
    cell = WriteOnlyCell(sheet, sanitize_xml_text(text))
    cell.data_type = "s"
    cell.number_format = "@"
    return cell
