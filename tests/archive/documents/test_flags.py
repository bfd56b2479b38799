"""Undoing changes to a document's flag."""

from uuid import uuid4

import pytest

from archive.documents import flags
from archive.errors import ConflictError


def test_undo_flag_restores_earlier_flag(add_document, api_client, collection, colleague):
    document = add_document("1.png")
    action = uuid4()
    flags.set_flag(document=document, note="torn", by=colleague)
    url = f"/api/collections/{collection.uuid}/documents/"
    for _ in range(2):
        response = api_client.patch(f"{url}{document.uuid}/", {"flag": "faded", "action": action})
        assert response.json()["flag"] == "torn; faded"
    assert api_client.post(f"{url}undo/", {"action": action}).status_code == 200
    document.refresh_from_db()
    assert (document.note, document.flagged_by) == ("torn", colleague)


def test_undo_flag_refuses_after_later_flag(add_document, collection, user, colleague):
    document = add_document("1.png")
    action = uuid4()
    flags.set_flag(document=document, note="faded", by=user, action=action)
    flags.set_flag(document=document, note="torn", by=colleague)
    with pytest.raises(ConflictError, match="flagged again"):
        flags.undo_flag(collection=collection, action=action)
