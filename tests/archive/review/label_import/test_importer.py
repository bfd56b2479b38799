"""Previewing, applying and undoing an import."""

from uuid import uuid4

import pytest
from django.urls import reverse

from archive.errors import ConflictError
from archive.models import Decision
from tests.support.labels import confirm_type, get_labels, import_sheet


def test_preview_reports_changes_without_applying_them(collection, add_document):
    add_document("a.tif", confirmed=True)
    sheet = b"path,type\na.tif,Deed\nlost.tif,Map"
    preview = import_sheet(collection, sheet, preview=True)
    assert (preview.changes, preview.new_types) == ([("a.tif", "letter", "Deed")], ["Deed"])
    assert (get_labels(collection), collection.types.count()) == ({"a.tif": "letter"}, 3)
    assert import_sheet(collection, sheet) == preview


def test_apply_refuses_changes_that_were_not_previewed(collection, add_document):
    document = add_document("a.tif")
    content = b"path,type\na.tif,Deed"
    digest = import_sheet(collection, content, preview=True).digest
    with pytest.raises(ConflictError, match="since the preview"):
        import_sheet(collection, b"path,type\na.tif,Map", digest=digest)
    confirm_type(document, "minutes")
    with pytest.raises(ConflictError, match="since the preview"):
        import_sheet(collection, content, digest=digest)
    assert get_labels(collection) == {"a.tif": "minutes"}


def test_repeated_apply_returns_first_result(collection, add_document):
    add_document("a.tif", confirmed=True)
    content = b"path,type\na.tif,Deed"
    options = {"digest": import_sheet(collection, content, preview=True).digest, "action": uuid4()}
    for _attempt in range(2):
        result = import_sheet(collection, content, **options)
        assert (result.changes, result.new_types) == ([("a.tif", "letter", "Deed")], ["Deed"])
        assert result.unchanged == 0
    assert Decision.objects.count() == 2


def test_undo_retires_unused_created_types(collection, add_document, client, user):
    add_document("a.tif")
    add_document("b.tif")
    content, action = b"path,type\na.tif,Deed\nb.tif,Map", uuid4()
    import_sheet(collection, content, action=action)
    confirm_type(add_document("c.tif"), "Map")
    client.force_login(user)
    client.post(reverse("undo-action", args=[collection.uuid]), {"action": action})
    assert [doc_type.name for doc_type in collection.types.filter(retired=True)] == ["Deed"]

    assert import_sheet(collection, content).new_types == ["Deed"]
    assert not collection.types.filter(retired=True).exists()
