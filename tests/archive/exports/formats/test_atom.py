"""What AtoM's CSV import requires."""

import hashlib

from archive.documents import collections, metadata
from tests.support.validation import parse_csv, validate_atom


def test_atom_links_url_in_uri_column(documents, export_with_options):
    content = export_with_options("atom", base_url="https://archive.example/Stadt Köln")
    *_, open_row, restricted_row = validate_atom(content)
    assert open_row["digitalObjectURI"].startswith(
        "https://archive.example/Stadt%20K%C3%B6ln/box%201/open%20%231-"
    )
    assert open_row["digitalObjectPath"] == ""
    assert restricted_row["accessConditions"]


def test_atom_legacy_id_of_directory_is_stable(collection, batch, add_document, export_collection):
    add_document("1923/a.png")
    *_, directory_row, _ = validate_atom(export_collection("atom"))
    released_key = f"{collection.uuid}Place(batch={batch.pk}, folders=('1923',))"
    assert directory_row["legacyId"] == hashlib.sha256(released_key.encode()).hexdigest()[:20]


def test_atom_links_directory_in_path_column(documents, export_with_options):
    *_, open_row, _ = validate_atom(export_with_options("atom", base_url="/srv/access copies"))
    assert open_row["digitalObjectPath"].startswith("/srv/access copies/box 1/open #1-")
    assert open_row["digitalObjectURI"] == ""


def test_atom_path_gets_no_formula_escape(collection, add_document, export_collection):
    add_document("a.png", batch=collections.ensure_batch(collection=collection, name="-misc"))
    assert validate_atom(export_collection("atom"))[-1]["digitalObjectPath"].startswith(
        "./-misc/a-"
    )


def test_atom_rows_are_drafts_in_non_english_collection(collection, documents, export_collection):
    collection.languages = "deu"
    collection.save()
    rows = parse_csv(export_collection("atom"))
    assert {(row["publicationStatus"], row["culture"]) for row in rows} == {("Draft", "en")}


def test_atom_backslash_does_not_escape_closing_quote(documents, export_collection):
    metadata.update_metadata(document=documents[1], title="Letters, from D:\\")
    assert validate_atom(export_collection("atom"))[-1]["title"].strip() == "Letters, from D:\\"
