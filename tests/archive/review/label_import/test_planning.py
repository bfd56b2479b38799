"""Which rows become decisions, and which are rejected."""

from archive.review import types
from tests.support.labels import get_labels, import_sheet


def test_plan_rejects_invalid_rows_and_applies_the_others(collection, add_document):
    for path in ("1/a.tif", "2/a.tif", "b.tif", "c.tif", "d.tif"):
        add_document(path)
    rows = "a.tif,letter\n9/b.tif,letter\nc.tif,letter\nc.tif,map\nd.tif,Maps, old\nb.tif,Deed"
    result = import_sheet(collection, f"path,type\n{rows}")
    expected_messages = [
        "fits 2 documents",
        "matches no document",
        "another type on line 5",
        "more cells",
    ]
    assert all(
        expected_message in problem
        for expected_message, problem in zip(expected_messages, result.problems, strict=True)
    )
    assert get_labels(collection) == {"b.tif": "Deed"}


def test_row_replaces_earlier_decision(collection, add_document):
    add_document("a.tif", confirmed=True)
    import_sheet(collection, "path,type\na.tif,invoice")
    assert get_labels(collection) == {"a.tif": "invoice"}


def test_suggestion_from_another_collection_is_rejected(collection, add_document):
    add_document("a.tif")
    result = import_sheet(collection, "path,type,status\na.tif,letter,suggested")
    assert "another collection" in result.problems[0]
    assert get_labels(collection) == {}


def test_retired_type_is_refused(collection, add_document):
    add_document("a.tif", confirmed=True)
    add_document("b.tif")
    types.retire_type(doc_type=collection.types.get(normalized_name="letter"))
    result = import_sheet(collection, b"path,type\na.tif,letter\nb.tif,letter")
    assert (result.unchanged, len(result.problems)) == (1, 1)
    assert "retired" in result.problems[0]
    assert get_labels(collection) == {"a.tif": "letter"}
