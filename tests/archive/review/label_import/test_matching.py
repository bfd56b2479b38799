"""Matching a row to a document, and explaining a mismatch."""

import pytest

from archive.documents import collections
from tests.support.labels import get_labels, import_sheet


def test_batch_column_disambiguates_equal_paths(collection, add_document):
    add_document("a.tif")
    other = collections.ensure_batch(collection=collection, name="box 2")
    expected = add_document("a.tif", batch=other)
    import_sheet(collection, "path,type,batch\na.tif,letter,Box 2")
    assert collection.documents.confirmed().get() == expected


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        ("first_page", "n/a", "1, because the file has one page."),
        ("first_page", "2", "1, because the file has one page."),
        ("batch", "box 9", "“box 1”"),
        ("sha256", "abc", "the checksum"),
    ],
)
def test_mismatch_names_its_column(collection, add_document, column, value, expected):
    add_document("a.tif")
    result = import_sheet(collection, f"path,type,{column}\na.tif,letter,{value}".encode())
    assert f"“{column}” is “{value}”; expected {expected}" in result.problems[0]


@pytest.mark.parametrize(
    ("stored_path", "sheet_path"),
    [
        ("a.tif", r"D:\scans\letters\a.tif"),
        ("a.tif", r"\\server\share\a.tif"),
        ("Deeds.zip/Deeds/1923/a.tif", r"D:\scans\Deeds\1923\a.tif"),
        ("Deeds.zip/Deeds/1923/a.tif", r"D:\scans\Deeds\Deeds\1923\a.tif"),
        ("Deeds.zip/1923/a.tif", r"D:\scans\Deeds.zip\1923\a.tif"),
        ("Deeds.zip/1923/a.tif", r"D:\scans\1923\a.tif"),
        ("Deeds.zip/1923/a.tif", "Deeds/1923/a.tif"),
    ],
)
def test_full_path_matches_stored_path(collection, add_document, stored_path, sheet_path):
    add_document(stored_path)
    add_document("Maps.zip/1924/a.tif")
    assert import_sheet(collection, f"path,type\n{sheet_path},letter".encode()).problems == []
    assert get_labels(collection) == {stored_path: "letter"}


def test_full_path_of_another_directory_does_not_match(collection, add_document):
    for path in ("a.tif", "b.tif", "Deeds.zip/c.tif"):
        add_document(path)
    rows = [
        r"D:\Box 1\a.tif,letter",
        r"D:\Box 2\a.tif,invoice",
        r"D:\Box 2\b.tif,invoice",
        r"D:\Deeds\c.tif,letter",
        r"D:\Maps\c.tif,invoice",
    ]
    result = import_sheet(collection, "\n".join(["path,type", *rows]).encode())
    assert len(result.problems) == 3
    assert get_labels(collection) == {"a.tif": "letter", "Deeds.zip/c.tif": "letter"}


def test_two_full_paths_for_one_file_are_refused(collection, add_document):
    add_document("a.tif")
    result = import_sheet(collection, b"path,type\nD:\\1\\a.tif,letter\nD:\\2\\a.tif,")
    assert "same file" in result.problems[0]
    assert get_labels(collection) == {}


def test_mismatch_states_page_range_of_multipage_file(collection, add_document):
    document = add_document("a.tif")
    document.pages.create(scan=document.scan, number=2)
    [problem] = import_sheet(collection, "path,type,first_page\na.tif,letter,3").problems
    assert problem == (
        "Line 2: “a.tif” was found, but “first_page” is “3”; expected a page number from 1 to 2."
    )
