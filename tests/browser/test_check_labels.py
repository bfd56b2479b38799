"""The page that lists probable label errors."""

from django.urls import reverse
from playwright.sync_api import expect

from archive.models import Decision, Document, User
from tests.support.audits import confirm_type


def get_type_names(documents):
    """Return the stored confirmed type name of each of `documents`."""
    return [Document.objects.get(pk=document.pk).confirmed_type.name for document in documents]


def click_center(page, box):
    """Click the center of the bounding `box`, whichever element is there now."""
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def test_check_labels_keeps_row_positions(
    open_page, user, trained_collection, mislabeled_documents
):
    page = open_page(user, "check-labels", trained_collection.uuid)
    buttons = page.get_by_role("button", name="Change to letter")
    boxes = [button.bounding_box() for button in buttons.all()]
    click_center(page, boxes[0])
    expect(buttons).to_have_count(2)
    assert [button.bounding_box() for button in buttons.all()] == boxes[1:]
    # A slow double click arrives as two single clicks.
    click_center(page, boxes[0])
    click_center(page, boxes[2])
    expect(page.get_by_text("Changed to letter.")).to_have_count(2)
    assert get_type_names(mislabeled_documents) == ["letter", "invoice", "letter"]

    page.get_by_role("button", name="Undo").first.click()
    expect(buttons).to_have_count(2)
    assert get_type_names(mislabeled_documents) == ["invoice", "invoice", "letter"]
    page.get_by_role("button", name="Keep invoice").first.click()
    expect(page.get_by_text("Kept as invoice.")).to_be_visible()


def test_check_labels_rejects_undo_after_a_later_decision(
    open_page, user, trained_collection, mislabeled_documents
):
    page = open_page(user, "check-labels", trained_collection.uuid)
    page.get_by_role("button", name="Change to letter").first.click()
    undo = page.get_by_role("button", name="Undo")
    expect(undo).to_be_visible()
    confirm_type(mislabeled_documents[0], "minutes", User.objects.create_user("colleague"))
    undo.click()
    expect(page.get_by_text("has been decided again")).to_be_visible()
    assert get_type_names(mislabeled_documents)[0] == "minutes"


def test_check_labels_applies_a_form_once(client, user, trained_collection, mislabeled_documents):
    client.force_login(user)
    form = {"document": mislabeled_documents[0].uuid, "seen": mislabeled_documents[0].decision.uuid}
    for type_name in ("letter", "letter", "invoice"):
        response = client.post(
            reverse("check-labels", args=[trained_collection.uuid]),
            form | {"type": trained_collection.types.get(normalized_name=type_name).uuid},
        )
    decisions = Decision.objects.filter(route="check")
    assert [decision.doc_type.name for decision in decisions] == ["letter"]
    assert "has meanwhile confirmed" in response.text
