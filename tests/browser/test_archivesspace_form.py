"""The export form's fields for ArchivesSpace."""

from playwright.sync_api import expect


def test_export_form_requires_ead_id_and_keeps_version(open_page, user, collection, add_document):
    add_document("a.png")
    page = open_page(user, "export", collection.uuid)
    version = page.get_by_label("ArchivesSpace version")
    expect(version).to_be_hidden()
    page.locator("[name=format][value=archivesspace]").check()
    version.select_option("5")
    page.get_by_role("button", name="Make the export").click()
    expect(page.get_by_text("ArchivesSpace rejects every row")).to_be_visible()
    assert not collection.exports.exists()

    page.get_by_label("EAD ID").fill("town")
    page.get_by_role("button", name="Make the export").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    export = collection.exports.get()
    assert (export.ead_id, export.archivesspace_version) == ("town", "5")
