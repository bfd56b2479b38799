"""Editing a document's metadata."""

from django.urls import reverse

from archive.documents import metadata


def test_metadata_form_with_stale_value_keeps_restriction(client, user, collection, add_document):
    document = add_document("a.tif")
    metadata.update_metadata(document=document, restricted=True)
    client.force_login(user)
    form = {"title": "New", "was_title": "", "was_restricted": "False"}
    client.post(reverse("document", args=[collection.uuid, document.uuid]), form)
    document.refresh_from_db()
    assert (document.title, document.restricted) == ("New", True)


def test_update_metadata_records_only_changed_fields(add_document, user):
    document = add_document("a.tif")
    metadata.update_metadata(document=document, title="Deed", date="17 April 1923", by=user)
    metadata.update_metadata(document=document, title="Deed", reference="A/1", by=user)
    assert sorted(document.changes.values_list("field", "value")) == [
        ("date", "1923-04-17"),
        ("reference", "A/1"),
        ("title", "Deed"),
    ]
