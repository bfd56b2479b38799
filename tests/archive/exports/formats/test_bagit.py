"""Rights and fixity in a bag."""

from pathlib import Path

import pytest

from archive.documents import metadata
from archive.errors import InvalidRequestError
from tests.support.scans import draw_page, encode_pages
from tests.support.validation import parse_csv, validate_export

LETTER, INVOICE, MINUTES = (
    encode_pages(draw_page(kind).reduce(4)) for kind in ("letter", "invoice", "minutes")
)


def test_bag_has_rights_for_restricted_files_only(
    ingest_file, receive_scan, export_collection, tmp_path
):
    ingest_file("open.png", LETTER, label="letter")
    scan = ingest_file("restricted.png", INVOICE, label="invoice")
    metadata.update_metadata(document=scan.documents.get(), restricted=True)
    receive_scan("unread copy.png", INVOICE)
    receive_scan("unread open.png", MINUTES)
    root = validate_export("bag", export_collection("bag"), tmp_path)
    rights_rows = parse_csv((root / "data/metadata/rights.csv").read_bytes())
    assert [row["file"] for row in rights_rows] == [
        "data/objects/box 1/restricted.png",
        "data/objects/box 1/unread copy.png",
    ]


def test_bag_fails_if_original_has_changed(ingest_file, export_collection):
    scan = ingest_file("a.png", LETTER, label="letter")
    Path(scan.original.path).write_bytes(b"corrupted")
    with pytest.raises(InvalidRequestError, match="has changed"):
        export_collection("bag")
