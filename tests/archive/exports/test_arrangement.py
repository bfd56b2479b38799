"""The units that are derived from a batch's directories."""

import pytest

from archive.documents import collections
from archive.exports.arrangement import Arrangement


@pytest.mark.parametrize(
    ("batch_name", "path"),
    [
        ("Deeds", "Deeds.zip/1923/a.tif"),
        ("Deeds", "Deeds.zip/Deeds/1923/a.tif"),
        ("Deeds.zip", "Deeds.zip/Deeds/1923/a.tif"),
    ],
)
def test_arrangement_names_zip_once(collection, add_document, batch_name, path):
    batch = collections.ensure_batch(collection=collection, name=batch_name)
    add_document(path, batch=batch)
    assert [(unit.title, unit.depth) for unit in Arrangement(batch)] == [("Deeds", 1), ("1923", 2)]
