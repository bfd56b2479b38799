"""The metadata form of a document, and controls that save on change."""

import pytest
from playwright.sync_api import expect

from archive.documents import boundaries, metadata
from archive.models import Document, User
from archive.models.accounts import Role

AMBIGUOUS_DATE = "01/02/1923"


@pytest.fixture
def document(add_document):
    add_document("1.png")
    return add_document("2.png")


@pytest.fixture
def form_page(open_page, user, collection, document):
    return open_page(user, "document", collection.uuid, document.uuid)


def submit_fields(page, **values):
    """Fill the inputs named by the keywords, and save the form."""
    for name, value in values.items():
        page.locator(f"[name={name}]").fill(value)
    page.get_by_role("button", name="Save").click()


def get_stored_values(document, *names):
    """Return the fields `names` of `document` from the database, even if it is superseded."""
    return Document.all_objects.values_list(*names).get(pk=document.pk)


def test_rejected_save_keeps_concurrent_changes(form_page, document):
    metadata.update_metadata(document=document, restricted=True, reference="B/1")
    submit_fields(form_page, date=AMBIGUOUS_DATE)
    expect(form_page.locator(".notice.error:visible")).to_contain_text(AMBIGUOUS_DATE)
    submit_fields(form_page, date="1 February 1923")
    expect(form_page.get_by_text("Saved.")).to_be_visible()
    stored_values = get_stored_values(document, "restricted", "reference", "date")
    assert stored_values == (True, "B/1", "1923-02-01")


def test_conflicting_save_is_reported_and_keeps_input(form_page, document):
    metadata.update_metadata(document=document, title="Lease")
    submit_fields(form_page, title="Deed")
    expect(form_page.locator(".notice.error:visible")).to_contain_text("“Lease”")
    expect(form_page.get_by_label("Title")).to_have_value("Deed")
    assert get_stored_values(document, "title") == ("Lease",)
    submit_fields(form_page)
    expect(form_page.get_by_text("Saved.")).to_be_visible()
    assert get_stored_values(document, "title") == ("Deed",)


def test_restricted_checkbox_saves_despite_invalid_date(form_page, document):
    form_page.locator("[name=date]").fill(AMBIGUOUS_DATE)
    form_page.locator("#restricted").click()
    expect(form_page.locator(".notice.error:visible")).to_contain_text(AMBIGUOUS_DATE)
    assert get_stored_values(document, "restricted", "date") == (True, "")
    expect(form_page.locator("#restricted")).to_be_checked()
    expect(form_page.locator("[name=date]")).to_have_value(AMBIGUOUS_DATE)


@pytest.mark.parametrize("failure", ["unreachable", "replaced"])
def test_restricted_checkbox_resets_after_failed_save(form_page, document, failure):
    if failure == "unreachable":
        form_page.route(form_page.url, lambda route: route.abort())
    else:
        boundaries.join_to_previous(document=document)
    form_page.get_by_label("Title").fill("Deed")
    form_page.locator("#restricted").click()
    expect(form_page.locator(".notice.error:visible")).to_have_count(1)
    expect(form_page.locator("#restricted")).not_to_be_checked()
    expect(form_page.get_by_label("Title")).to_have_value("Deed")
    assert get_stored_values(document, "restricted") == (False,)


def test_role_select_resets_after_failed_save(open_page, user, collection):
    collection.members.create(user=User.objects.create_user("clerk"), role=Role.READER)
    page = open_page(user, "members", collection.uuid)
    page.route("**/members/**", lambda route: route.abort())
    page.get_by_label("Role of clerk").select_option(str(Role.ARCHIVIST.value))
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    expect(page.get_by_label("Role of clerk")).to_have_value(str(Role.READER.value))


def test_suggested_date_button_saves_date(open_page, user, collection, add_document):
    document = add_document("a.png", page_text="The committee met on 3 March 1921.")
    page = open_page(user, "document", collection.uuid, document.uuid)
    page.get_by_role("button", name="found in the text").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    expect(page.get_by_label("Date")).to_have_value("1921-03-03")
