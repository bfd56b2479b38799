"""The forms for collections, types, members, accounts and trainings."""

import pytest
from playwright.sync_api import expect

from archive.accounts import users
from archive.classification import versions
from archive.documents import collections
from archive.models import User
from archive.models.accounts import Role
from tests.support.browser import click_button
from tests.support.scans import WORDS


def expect_notice(page, text):
    """Assert that the page's only visible notice contains `text`."""
    expect(page.locator("p.notice:visible")).to_contain_text(text)


@pytest.fixture
def membership(collection):
    return collection.members.create(user=User.objects.create_user("reader"), role=Role.READER)


def test_new_collection_form_rejects_existing_name(open_page, user, collection):
    page = open_page(user, "collections")
    page.get_by_label("Name").fill("town archive")
    page.get_by_label("Document types").fill("Map")
    click_button(page, "Make the collection")
    expect_notice(page, "“Town archive” already")
    assert collection.types.count() == len(WORDS)
    page.get_by_label("Name").fill("Estate")
    click_button(page, "Make the collection")
    expect(page.get_by_role("heading", name="Estate")).to_be_visible()
    assert collections.find_collection(name="Estate").types.get().name == "Map"


def test_settings_form_renames_collection(open_page, user, collection):
    collections.ensure_collection(name="Estate")
    page = open_page(user, "settings", collection.uuid)
    page.get_by_label("Name of the collection").fill("estate")
    click_button(page, "Rename")
    expect_notice(page, "“Estate” already")
    expect(page.get_by_label("Name of the collection")).to_have_value("estate")
    page.get_by_label("Name of the collection").fill("Parish")
    click_button(page, "Rename")
    expect(page.get_by_role("link", name="Parish")).to_be_visible()


def test_ocr_settings_form_keeps_input_after_error(open_page, user, collection):
    page = open_page(user, "settings", collection.uuid)
    page.get_by_label("Another language").fill("Duthc")
    page.get_by_label("As in Dauphinee").check()
    click_button(page, "Save how to read")
    expect_notice(page, "Duthc")
    expect(page.get_by_label("Another language")).to_have_value("Duthc")
    expect(page.get_by_label("As in Dauphinee")).to_be_checked()
    assert page.url.endswith("/settings/")


def test_type_form_keeps_input_after_error(open_page, user, collection):
    page = open_page(
        user, "type", collection.uuid, collection.types.get(normalized_name="letter").uuid
    )
    page.get_by_label("Name").fill("Invoice")
    page.get_by_label("Description").fill("Handwritten")
    click_button(page, "Save")
    expect_notice(page, "already")
    expect(page.get_by_label("Description")).to_have_value("Handwritten")
    page.get_by_label("Name").fill("Note")
    click_button(page, "Save")
    expect(page.get_by_role("row", name="Note")).to_contain_text("Handwritten")


def test_type_form_keeps_concurrent_description(open_page, user, collection):
    page = open_page(
        user, "type", collection.uuid, collection.types.get(normalized_name="letter").uuid
    )
    collection.types.filter(normalized_name="letter").update(description="Handwritten")
    page.get_by_label("Name").fill("Note")
    click_button(page, "Save")
    expect(page.get_by_role("row", name="Note")).to_contain_text("Handwritten")


def test_type_page_deletes_unused_type_with_undo(open_page, user, collection):
    page = open_page(
        user, "type", collection.uuid, collection.types.get(normalized_name="letter").uuid
    )
    click_button(page, "Delete")
    expect(page.get_by_role("rowheader")).to_have_text(["invoice", "minutes"])
    click_button(page, "Undo")
    expect(page.get_by_role("rowheader")).to_have_text(["invoice", "letter", "minutes"])


def test_add_member_form_keeps_existing_role(open_page, user, collection, membership):
    page = open_page(user, "members", collection.uuid)
    page.get_by_label("Username").fill("Reader")
    page.get_by_role("radio", name="Archivist").check()
    click_button(page, "Add")
    expect_notice(page, "is a member already")
    expect(page.get_by_label("Username")).to_have_value("Reader")
    expect(page.get_by_role("radio", name="Archivist")).to_be_checked()
    assert collection.members.get().role == Role.READER
    page.get_by_label("Role of reader").select_option("Reviewer")
    expect_notice(page, "now has the role “Reviewer”")
    assert collection.members.get().role == Role.REVIEWER


def test_role_select_does_not_restore_removed_member(open_page, user, collection, membership):
    page = open_page(user, "members", collection.uuid)
    membership.delete()
    page.get_by_label("Role of reader").select_option("Reviewer")
    expect_notice(page, "is not a member")
    assert not collection.members.exists()


def test_member_checkbox_toggles_restricted_access(open_page, user, collection, membership):
    page = open_page(user, "members", collection.uuid)
    for expected, notice in ((True, "can now see"), (False, "can no longer see")):
        page.get_by_label("May see restricted documents").click()
        expect_notice(page, notice)
        assert collection.members.get().may_see_restricted is expected


def test_account_form_keeps_username_after_error(open_page, user):
    page = open_page(user, "people")
    page.get_by_label("Username").fill("front desk")
    click_button(page, "Make an account")
    expect_notice(page, "valid username")
    expect(page.get_by_label("Username")).to_have_value("front desk")


@pytest.mark.parametrize("event", ["newer link", "lock", "lock and unlock"])
def test_password_link_is_revoked(open_page, user, membership, event):
    account = membership.user
    page = open_page(user, "collections")
    link = users.create_password_path(account)
    page.goto(link)
    for field in page.locator("[type=password]").all():
        field.fill("tall grey shelf")
    if event == "newer link":
        users.create_password_path(account)
    else:
        users.set_rights(user=account, by=user, is_active=False)
        users.set_rights(user=account, by=user, is_active=event != "lock")
    click_button(page, "Save and sign in")
    expect(page.get_by_role("heading")).to_have_text("This link no longer works")
    assert "no longer works" in page.goto(link).text()
    account.refresh_from_db()
    assert not account.has_usable_password()


def test_password_link_is_not_issued_for_locked_account(open_page, user, membership):
    page = open_page(user, "people")
    click_button(page, "Link for a new password")
    expect(page.get_by_label("Give this link")).to_be_visible()
    users.set_rights(user=membership.user, by=user, is_active=False)
    click_button(page, "Link for a new password")
    expect_notice(page, "is locked")


def test_model_page_cancels_second_queued_training(open_page, collection, membership, add_document):
    for type_name in ("letter", "invoice"):
        add_document(f"{type_name}.png", type_name, confirmed=True)
    collection.members.update(role=Role.REVIEWER)
    versions.request_training(collection=collection, recipe="bow-1k")
    versions.request_training(collection=collection, requires_confirmation=True)
    page = open_page(membership.user, "model", collection.uuid)
    expect(page.get_by_role("button", name="Cancel")).to_have_count(1)
    page.get_by_role("button", name="Cancel Version 2").click()
    expect_notice(page, "Version 2 is cancelled")
    assert list(collection.versions.values_list("state", flat=True)) == ["cancelled", "queued"]
