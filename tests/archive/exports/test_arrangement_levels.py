"""The levels of description that an arrangement derives from directories."""

from archive.exports.arrangement import Arrangement


def test_arrangement_maps_directories_to_series_boxes_and_files(batch, add_document):
    for path in ("Council/Box 10/1923/a.tif", "Council/Box 2.zip/Box 2/Maps/b.tif", "c.tif"):
        add_document(path)
    assert [
        (unit.title, unit.level, unit.depth, unit.document_count) for unit in Arrangement(batch)
    ] == [
        ("box 1", "box", 1, 3),
        ("Council", "series", 2, 2),
        ("Box 2", "box", 3, 1),
        ("Maps", "file", 4, 1),
        ("Box 10", "box", 3, 1),
        ("1923", "file", 4, 1),
    ]
