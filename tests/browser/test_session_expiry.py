"""A page keeps its input and resends its request when its session has expired."""

import pytest
from django.contrib.sessions.models import Session
from django.urls import reverse
from playwright.sync_api import expect

from archive.models import User

PASSWORD = "a long password"


@pytest.fixture
def document(add_document):
    return add_document("a.png")


@pytest.fixture
def expired_page(open_page, user, collection, document):
    """Return the page of `document`, with an unsaved title and an expired session."""
    page = open_page(user, "document", collection.uuid, document.uuid, q="deed")
    page.get_by_label("Title").fill("Unsaved title")
    Session.objects.all().delete()
    return page


def sign_in(page, username="archivist", password=PASSWORD):
    """Wait for the sign-in page or dialog, and submit the credentials."""
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def sign_in_from_new_tab(page, username):
    """Sign in as `username` in a new tab that shares the cookies of `page`."""
    tab = page.context.new_page()
    tab.goto(reverse("sign-in"))
    sign_in(tab, username)
    expect(tab.get_by_role("button", name="Sign out")).to_be_visible()


@pytest.mark.parametrize("clear_cookies", [False, True])
def test_save_is_resent_after_sign_in(expired_page, document, clear_cookies):
    page = expired_page
    url = page.url
    if clear_cookies:
        page.context.clear_cookies()
    page.locator("#restricted").click()
    sign_in(page, password="incorrect")
    expect(page.get_by_text("correct username and password")).to_be_visible()
    sign_in(page)
    expect(page.get_by_text("Saved.")).to_be_visible()
    document.refresh_from_db()
    assert (document.title, document.restricted, page.url) == ("Unsaved title", True, url)


def test_forms_submit_after_csrf_token_rotation(expired_page, document):
    sign_in_from_new_tab(expired_page, "archivist")
    expired_page.get_by_role("button", name="Save").click()
    expect(expired_page.get_by_text("Saved.")).to_be_visible()
    document.refresh_from_db()
    assert document.title == "Unsaved title"

    Session.objects.all().delete()
    sign_in_from_new_tab(expired_page, "archivist")
    expired_page.get_by_role("button", name="Sign out").click()
    expect(expired_page.get_by_role("heading", name="Sign in")).to_be_visible()


@pytest.mark.parametrize("in_new_tab", [False, True])
def test_input_is_discarded_when_another_account_signs_in(expired_page, document, in_new_tab):
    User.objects.create_user("colleague", password=PASSWORD, is_staff=True)
    page = expired_page
    url = page.url
    if in_new_tab:
        sign_in_from_new_tab(page, "colleague")
    else:
        page.get_by_role("button", name="Save").click()
        sign_in(page, "colleague")
    expect(page.get_by_role("link", name="colleague")).to_be_visible()
    expect(page.get_by_label("Title")).to_have_value("")
    document.refresh_from_db()
    assert (document.title, page.url) == ("", url)


def test_link_opens_its_target_after_sign_in(expired_page):
    expired_page.get_by_role("link", name="Documents").click()
    sign_in(expired_page)
    expect(expired_page.get_by_role("heading", name="1 document")).to_be_visible()


def test_back_opens_its_target_after_sign_in(open_page, user, collection, document):
    page = open_page(user, "documents", collection.uuid)
    page.locator(".sheet a").click()
    expect(page.get_by_role("heading", name="Description")).to_be_visible()
    Session.objects.all().delete()
    page.go_back()
    sign_in(page)
    expect(page.get_by_role("heading", name="1 document")).to_be_visible()


def test_polling_keeps_page_after_sign_in(open_page, user, collection, document):
    page = open_page(user, "batch", collection.uuid, document.batch.uuid)
    url = page.url
    Session.objects.all().delete()
    page.evaluate("htmx.trigger(document.body, 'uploaded')")
    sign_in(page)
    expect(page.get_by_role("heading", name="Sign in")).to_be_hidden()
    assert page.url == url


def test_api_request_is_resent_after_sign_in(open_page, user, collection, document):
    page = open_page(user, "documents", collection.uuid)
    Session.objects.all().delete()
    page.locator(".pick").check()
    page.get_by_role("button", name="Restrict", exact=True).click()
    sign_in(page)
    expect(page.get_by_text("1 restricted.")).to_be_visible()
