"""Builds file names for exports: valid on every system, unique, and stable between exports."""

import hashlib
import re
from posixpath import splitext

from archive.models import Document, Scan

UNSAFE_CHARACTER = re.compile(
    r'[<>:"/\\|?*%\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]|^[\s.~]|[\s.]$'
)
WINDOWS_RESERVED_NAME = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
MAX_STEM_BYTES = 160
MAX_SUFFIX_BYTES = 20
DISAMBIGUATOR_LENGTH = 8


def sanitize_filename(name: str) -> str:
    """Return `name` as one path component that is valid on every file system.

    A changed name gets a hash of the original, so that two different names do not collide.
    """
    stem, suffix = splitext(UNSAFE_CHARACTER.sub("_", name))
    safe_name = _truncate_utf8(stem, MAX_STEM_BYTES) + _truncate_utf8(suffix, MAX_SUFFIX_BYTES)
    if WINDOWS_RESERVED_NAME.fullmatch(safe_name):
        safe_name = f"_{safe_name}"
    if safe_name == name:
        return name
    return _add_disambiguator(safe_name, hashlib.sha256(name.encode()).hexdigest())


def get_original_filename(scan: Scan) -> str:
    """Return the export path of the original: its batch name, then its own path.

    A prefix of the scan's UUID is added if the path equals, ignoring case, that of an earlier scan
    or of a directory.
    """
    path = _build_safe_path(scan)
    earlier_scans = scan.batch.scans.filter(order_key=scan.order_key, pk__lt=scan.pk)
    is_duplicate = any(
        earlier_path.casefold() == scan.path.casefold()
        for earlier_path in earlier_scans.values_list("path", flat=True)
    )
    # Byte 1 separates the path components in an order key.
    order_key = bytes(scan.order_key)
    is_directory = scan.batch.scans.filter(
        order_key__gt=order_key + b"\1", order_key__lt=order_key + b"\2"
    ).exists()
    return _add_disambiguator(path, scan.uuid.hex) if is_duplicate or is_directory else path


def get_document_stem(document: Document) -> str:
    """Return the export path, without an extension, of the files derived from `document`."""
    stem = splitext(_build_safe_path(document.scan))[0]
    page_suffix = f"-p{document.first_page:04}" if document.first_page > 1 else ""
    return f"{stem}{page_suffix}-{document.uuid.hex[:DISAMBIGUATOR_LENGTH]}"


def get_pdf_filename(document: Document) -> str:
    """Return the path of `document` in the PDF export, to which the catalog formats link."""
    return f"{get_document_stem(document)}.pdf"


def _build_safe_path(scan: Scan) -> str:
    return "/".join(map(sanitize_filename, [scan.batch.name, *scan.path.split("/")]))


def _add_disambiguator(name: str, hex_digits: str) -> str:
    stem, suffix = splitext(name)
    return f"{stem}-{hex_digits[:DISAMBIGUATOR_LENGTH]}{suffix}"


def _truncate_utf8(text: str, max_bytes: int) -> str:
    return text.encode()[:max_bytes].decode(errors="ignore")
