"""What Mirador requires of a IIIF manifest."""

import json

from archive.documents import metadata
from tests.support.scans import draw_page, encode_pages
from tests.support.validation import validate_export


def test_iiif_canvas_has_type_date_and_thumbnail(ingest_file, export_collection, tmp_path):
    scan = ingest_file("a.png", encode_pages(draw_page("letter").reduce(2)), label="letter")
    metadata.update_metadata(document=scan.documents.get(), date="1923")
    [path] = validate_export("iiif", export_collection("iiif"), tmp_path).rglob("manifest.json")
    [canvas] = json.loads(path.read_text())["items"]
    values = {pair["label"]["en"][0]: pair["value"]["none"][0] for pair in canvas["metadata"]}
    assert values == {"Type": "letter", "Date": "1923"}
    assert canvas["thumbnail"][0]["height"] < canvas["height"]
