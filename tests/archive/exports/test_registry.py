"""The contract of `ExportWriter`, for every registered format.

A new format needs an entry in `validation.VALIDATORS` and one in `RESTRICTION_READERS`.
"""

import io
import json
from pathlib import Path

import pypdfium2
import pytest
from xmlschema import XMLResource

from archive.documents import collections, metadata
from archive.exports.context import ExportContext, validate_export_options
from archive.exports.packaging import write_file
from archive.exports.registry import FORMATS
from archive.maintenance import trash
from archive.models import Prediction
from archive.search.filters import DocumentQuery
from tests.support.scans import draw_page, encode_pages
from tests.support.validation import (
    VALIDATORS,
    list_files,
    parse_csv,
    validate_export,
    validate_index,
)

ACCESS_FORMATS = {"folders", "pdf", "alto", "iiif"}
# These state a suggested type, with its status, so that it can be reviewed in a spreadsheet.
TABLE_FORMATS = {"csv", "xlsx", "jsonl"}


def read_table_restrictions(rows):
    return {row["path"]: row["restricted"] in (True, "True") for row in rows}


def read_index_restrictions(root):
    return read_table_restrictions(validate_index(root).values())


def read_bag_restrictions(root):
    rows = parse_csv((root / "data/metadata/metadata.csv").read_bytes())
    return {Path(row["filename"]).name: row["dc.rights"] == "Restricted" for row in rows}


def read_atom_restrictions(rows):
    items = [row for row in rows if row["levelOfDescription"] == "Item"]
    return {row["title"]: row["accessConditions"] == "Restricted." for row in items}


def read_archivesspace_restrictions(rows):
    return {row["title"]: row["restrictions_flag"] == "1" for row in rows if row["level"] == "item"}


def read_iiif_restrictions(root):
    manifests = [json.loads(path.read_text()) for path in root.rglob("manifest.json")]
    ranges = [document for manifest in manifests for document in manifest["structures"]]
    return {document["label"]["none"][0]: False for document in ranges}


# Each returns, for every file name in a validated export, whether it is marked as restricted.
RESTRICTION_READERS = {
    "csv": read_table_restrictions,
    "xlsx": read_table_restrictions,
    "jsonl": read_table_restrictions,
    "folders": read_index_restrictions,
    "pdf": read_index_restrictions,
    "alto": read_index_restrictions,
    "bag": read_bag_restrictions,
    "atom": read_atom_restrictions,
    "archivesspace": read_archivesspace_restrictions,
    "iiif": read_iiif_restrictions,
}


def collect_descriptive_text(result):
    """Return the rows of a validated export, or its file names and metadata files, as one text."""
    if not isinstance(result, Path):
        return str(result)
    filenames = list_files(result)
    contents = [
        (result / name).read_text()
        for name in filenames
        if name.endswith((".csv", ".json", "premis.xml"))
    ]
    return " ".join([*filenames, *contents])


def test_registry_has_contract_helpers_for_every_format():
    assert set(FORMATS) == set(VALIDATORS) == set(RESTRICTION_READERS)
    assert all(FORMATS[format_name].omits_restricted for format_name in ACCESS_FORMATS)


@pytest.mark.parametrize("format_name", FORMATS)
def test_format_omits_or_marks_every_copy_of_restricted_file(
    format_name, collection, batch, ingest_file, tmp_path_factory
):
    export_format = FORMATS[format_name]

    def assert_export(open_paths, restricted_paths):
        expected = dict.fromkeys(open_paths, False)
        if not export_format.omits_restricted:
            expected |= dict.fromkeys(restricted_paths, True)
        progress = []
        context = ExportContext(
            DocumentQuery(collection, {}),
            export_format,
            on_progress=lambda *counts: progress.append(counts),
            **validate_export_options(format_name, "", "town"),
        )
        file = io.BytesIO()
        write_file(context, file)
        result = validate_export(format_name, file.getvalue(), tmp_path_factory.mktemp("export"))
        assert RESTRICTION_READERS[format_name](result) == expected
        assert context.document_count == len(expected)
        assert progress[0] == (0, len(expected))
        is_incomplete = export_format.omits_restricted and restricted_paths
        omissions = f"Left out as restricted: {len(restricted_paths)}." if is_incomplete else ""
        assert context.describe_omissions() == omissions

    content = encode_pages(draw_page("invoice").reduce(4))
    ingest_file("open.png", encode_pages(draw_page("letter").reduce(4)))
    source = ingest_file("source.png", content)
    ingest_file("copy.png", content)
    assert_export(["open.png", "source.png", "copy.png"], [])

    metadata.update_metadata(document=source.documents.get(), restricted=True)
    assert_export(["open.png"], ["source.png", "copy.png"])

    trash.trash_scans(collection=collection, scans=batch.scans.filter(pk=source.pk))
    assert_export(["open.png"], ["copy.png"])

    ingest_file("later.png", content)
    assert_export(["open.png"], ["copy.png", "later.png"])


def test_formats_handle_unsafe_names_rotation_and_unreviewed_types(
    collection, batch, ingest_file, train_model, export_collection, tmp_path
):
    sideways_content = encode_pages(draw_page("letter").rotate(90, expand=True))
    sideways = ingest_file("../=A1/<é>.png", sideways_content, label="../x")
    hidden_content = encode_pages(draw_page("invoice").reduce(4))
    hidden = ingest_file("hidden.png", hidden_content, label="=SUM(A1)")
    ingest_file("HIDDEN.png", b"not a scan")
    loose = collections.ensure_batch(collection=collection, name="loose", split="pages")
    pages = [draw_page("minutes", seed).reduce(4) for seed in range(2)]
    ingest_file("two.tif", encode_pages(*pages, image_format="TIFF"), batch=loose)
    metadata.update_metadata(document=hidden.documents.get(), restricted=True)
    metadata.update_metadata(
        document=sideways.documents.get(), reference="A/1", title="Brief & <b>", date="April 1923"
    )
    train_model()
    Prediction.objects.update(doc_type=collection.types.get(normalized_name="minutes"))
    assert [document.doc_type.name for document in loose.documents.all()] == ["minutes"] * 2

    results = {name: validate_export(name, export_collection(name), tmp_path) for name in FORMATS}
    for name, result in results.items():
        text = collect_descriptive_text(result)
        assert ("minutes" in text) == (name in TABLE_FORMATS), name
        assert ("hidden" in text) != FORMATS[name].omits_restricted, name
    assert len(list(results["folders"].glob("(not reviewed)/loose/two*.pdf"))) == 2
    assert next(results["folders"].rglob("*.png")).read_bytes() == sideways_content
    assert b"not a scan" in [path.read_bytes() for path in results["bag"].rglob("HIDDEN*")]

    atom_rows = {row["title"]: row for row in results["atom"]}
    row = atom_rows["Brief & <b>"]
    assert (row["genreAccessPoints"], row["eventEndDates"]) == ("../x", "1923-04-30")
    assert atom_rows["hidden.png"]["digitalObjectPath"] == ""
    page = pypdfium2.PdfDocument(results["pdf"] / row["digitalObjectPath"])[0]
    assert page.get_width() < page.get_height()
    assert page.get_textpage().get_text_range().startswith("Letter")

    # ALTO uses the pixels of the sideways original, where the title is at the bottom left.
    [path] = results["alto"].glob("box 1/**/*.xml")
    [title] = [
        element for element in XMLResource(path).iter() if element.get("CONTENT") == "Letter"
    ]
    assert int(title.get("HPOS")) < 70
    assert int(title.get("VPOS")) > 400
