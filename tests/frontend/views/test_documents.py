"""A document's page, its successor, its images and its original."""

import pytest
from django.urls import reverse

from archive.documents import boundaries, collections, flags, metadata
from archive.ingest.rescans.supersession import supersede_predecessors
from archive.maintenance import trash
from archive.models import Document, User
from archive.models.accounts import Role


def get_document_url(document):
    return reverse("document", args=[document.collection.uuid, document.uuid])


@pytest.fixture
def document(add_document):
    return add_document("a.png")


@pytest.fixture
def post_form(staff_client, document):
    def post_form(data):
        response = staff_client.post(get_document_url(document), data)
        document.refresh_from_db()
        return response

    return post_form


@pytest.fixture
def joined_document(document, add_document):
    """Return the result of joining `document` to a preceding one."""
    add_document("0.png")
    return boundaries.join_to_previous(document=document)


def test_equal_concurrent_value_is_no_conflict(post_form, document):
    metadata.update_metadata(document=document, date="1923-04-17")
    assert post_form({"date": "17 April 1923"}).status_code == 302
    assert "after you opened" in post_form({"date": "18 April 1923"}).text
    assert document.date == "1923-04-17"


def test_rejected_save_keeps_expected_value_of_edited_field(post_form, document):
    form = post_form({"title": "Deed", "date": "01/02/1923"}).context["form"]
    metadata.update_metadata(document=document, title="Lease")
    data = {field.name: field.value() or "" for field in form}
    assert "“Lease”" in post_form(data | {"date": "1923"}).text
    assert document.title == "Lease"


def test_unflag_keeps_note_that_was_not_shown(post_form, document, user):
    flags.set_flag(document=document, note="Torn", by=user)
    post_form({"unflag": "on", "was_note": "Faint"})
    assert (document.flagged_by, document.note) == (user, "Torn")
    post_form({"unflag": "on", "was_note": "Torn"})
    assert document.flagged_by is None


def test_joined_and_split_documents_redirect_to_successor(staff_client, document, joined_document):
    response = staff_client.get(get_document_url(document), {"q": "mayor"})
    assert (response.status_code, response.url) == (
        302,
        f"{get_document_url(joined_document)}?q=mayor",
    )
    first_part, _ = boundaries.split_document(document=joined_document, before=2)
    assert staff_client.get(get_document_url(joined_document)).url == get_document_url(first_part)
    assert staff_client.get(get_document_url(document)).status_code == 200


def test_rescanned_document_redirects_to_successor(staff_client, document, add_document):
    rescan = add_document("a.png").scan
    supersede_predecessors(scan=rescan)
    successor = rescan.documents.get()
    assert staff_client.get(get_document_url(document)).url == get_document_url(successor)


def test_saving_replaced_document_links_to_successor_and_keeps_input(
    staff_client, post_form, joined_document
):
    response = post_form({"title": "Deed", "restricted": "on"})
    successor_url = get_document_url(joined_document)
    assert f'It is now <a href="{successor_url}">0.png</a>' in response.text
    assert f'action="{successor_url}"' in response.text
    assert set(Document.all_objects.values_list("title", "restricted")) == {("", False)}
    data = {field.name: field.value() or "" for field in response.context["form"]}
    staff_client.post(successor_url, data)
    joined_document.refresh_from_db()
    assert joined_document.title == "Deed"


def test_hidden_successor_is_not_disclosed(client, collection, document, joined_document):
    reader = User.objects.create_user("reader")
    collection.members.create(user=reader, role=Role.READER)
    client.force_login(reader)
    url = get_document_url(document)
    assert client.get(url).status_code == 302
    metadata.update_metadata(document=joined_document, restricted=True)
    assert client.get(url).status_code == 404
    collection.members.update(may_see_restricted=True)
    assert client.get(url).status_code == 302


def test_successor_is_only_found_in_own_collection(staff_client, batch, document, joined_document):
    other_collection = collections.ensure_collection(name="other")
    other_url = reverse("document", args=[other_collection.uuid, document.uuid])
    assert staff_client.get(other_url).status_code == 404
    url = get_document_url(document)
    trash.trash_batch(batch=batch)
    assert staff_client.get(url).status_code == 404


def test_image_is_only_served_through_own_collection(staff_client, document):
    page_id = document.pages.get().uuid
    status_codes = [
        staff_client.get(reverse("image", args=[collection.uuid, page_id, "preview"])).status_code
        for collection in (document.collection, collections.ensure_collection(name="other"))
    ]
    assert status_codes == [200, 404]


def test_original_is_served_as_attachment(staff_client, collection, receive_scan):
    scan, _ = receive_scan("a.html", b"<script>alert(1)</script>")
    headers = staff_client.get(reverse("original", args=[collection.uuid, scan.uuid])).headers
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert headers["Content-Disposition"].startswith("attachment")
