"""Labels derived from directory names."""

import pytest

from archive.ingest.paths import derive_directory_labels


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["a/b/1.tif", "2.tif", ".git/x"], ["a", "", ""]),
        (["1.tif", "Thumbs.db", "more.zip"], ["root", "", ""]),
        (["bagit.txt", "data/maps/1.tif"], ["", "maps"]),
        (["bagit.txt", "data/1.tif"], ["", "root"]),
    ],
)
def test_directory_label_is_top_directory_without_packaging(paths, expected):
    assert list(derive_directory_labels(paths, "root").values()) == expected
