"""Escapes text that a spreadsheet would run as a formula, and recognizes error values."""

import re

FORMULA_PREFIX = re.compile(r"'*[=+\-@\t\r]")
# Excel translates its error values. Most end in ! or ?, and the forms of #N/A are the exception.
EXCEL_ERROR = re.compile(
    r"#[¡¿]?[^\W\d][\w/. ]*[!?]"
    r"|#\w/\w{1,2}|#(NV|NB|YOK|BRAK|HIÁNYZIK|NENÍ_K_DISPOZICI|GETTING_DATA)"
    r"|#{3,}"
)
LIBREOFFICE_ERROR = re.compile(r"(Err|Error|Fehler) ?: ?5\d\d")


def is_error_value(cell: str) -> bool:
    """Return whether `cell` is what a spreadsheet shows for a failed formula."""
    is_excel_error = cell == cell.upper() and EXCEL_ERROR.fullmatch(cell)
    return bool(is_excel_error or LIBREOFFICE_ERROR.fullmatch(cell))


def escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text`, to prevent CSV injection.

    Text that already looks escaped gets another apostrophe, so that the escaping is reversible.
    """
    return f"'{text}" if FORMULA_PREFIX.match(text) else text


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `escape_formula` added, if any."""
    return cell[1:] if cell.startswith("'") and FORMULA_PREFIX.match(cell) else cell
