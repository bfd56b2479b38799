"""Previewing and applying a label sheet."""

import pytest
from playwright.sync_api import expect

from tests.support.labels import confirm_type, get_labels


@pytest.fixture
def page(open_page, user, collection, add_document):
    add_document("a.tif")
    return open_page(user, "labels", collection.uuid)


def choose_sheet(page, path, content):
    """Write `content` to `path`, and select that file in the form."""
    path.write_bytes(content)
    page.get_by_label("An Excel workbook").set_input_files(path)


def test_apply_uses_previewed_file_content(page, collection, tmp_path):
    choose_sheet(page, tmp_path / "labels.csv", b"path,type\na.tif,letter")
    expect(page.get_by_text("1 document would change")).to_be_visible()
    (tmp_path / "labels.csv").write_bytes(b"path,type\na.tif,invoice")
    page.get_by_role("button", name="Make these changes").click()
    expect(page.get_by_text("1 document was confirmed")).to_be_visible()
    assert get_labels(collection) == {"a.tif": "letter"}

    page.get_by_label("An Excel workbook").set_input_files(tmp_path / "labels.csv")
    expect(page.get_by_role("row", name="a.tif letter invoice")).to_be_visible()
    assert get_labels(collection) == {"a.tif": "letter"}


def test_apply_previews_again_after_concurrent_decision(page, collection, tmp_path):
    choose_sheet(page, tmp_path / "labels.csv", b"path,type\na.tif,letter")
    expect(page.get_by_text("1 document would change")).to_be_visible()
    confirm_type(collection.documents.get(), "minutes")
    page.get_by_role("button", name="Make these changes").click()
    expect(page.get_by_text("since the preview")).to_be_visible()
    expect(page.get_by_role("row", name="a.tif minutes letter")).to_be_visible()
    assert get_labels(collection) == {"a.tif": "minutes"}


def test_double_click_on_apply_keeps_undo(page, collection, tmp_path):
    choose_sheet(page, tmp_path / "labels.csv", b"path,type\na.tif,Deed")
    apply_button = page.get_by_role("button", name="Make these changes")
    apply_button.evaluate("button => { button.click(); button.click(); }")
    expect(page.get_by_text("1 document was confirmed")).to_be_visible()
    expect(page.locator("#reading")).to_be_hidden()
    assert get_labels(collection) == {"a.tif": "Deed"}
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("Decisions undone: 1.")).to_be_visible()
    assert collection.types.get(normalized_name="deed").retired


def test_choosing_encoding_previews_file(page, collection, tmp_path):
    choose_sheet(page, tmp_path / "labels.txt", "path\ttype\r\na.tif\tReçu".encode("utf-16"))
    expect(page.get_by_text("Name its encoding")).to_be_visible()
    page.get_by_label("Encoding").select_option("utf-16")
    page.get_by_role("button", name="Make these changes").click()
    expect(page.get_by_text("1 document was confirmed")).to_be_visible()
    assert get_labels(collection) == {"a.tif": "Reçu"}
