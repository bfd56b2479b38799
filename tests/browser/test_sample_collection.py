"""The sample collection, from its button to the first suggestion."""

from playwright.sync_api import expect

from archive.models import Collection
from tests.support.browser import click_button


def test_sample_collection_opens_for_review(open_page, user, run_jobs, stub_ocr_and_encoder):
    page = open_page(user, "collections")
    click_button(page, "Load a sample collection")
    expect(page.get_by_text("Sample: made-up scans")).to_be_visible()
    run_jobs()
    expect(page.get_by_text("24 pages read")).to_be_visible()
    assert Collection.objects.get().active_version
    page.get_by_role("link", name="Start reviewing").click()
    expect(page.locator(".suggestions .primary")).to_be_visible()
