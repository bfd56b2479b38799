"""What ArchivesSpace's bulk import requires, and the options in the command and the API."""

import pytest
from django.core.management import CommandError, call_command

from tests.support.validation import validate_archivesspace

BASE_URL = "https://archive.example/Stadt Köln"
PDF_URL_PREFIX = "https://archive.example/Stadt%20K%C3%B6ln/box%201/open%20%231-"
VERSIONS = [(None, ("3.5", "4")), ("4", ("3.5", "4")), ("5", ("5",))]


@pytest.fixture
def run_export(collection, add_document, tmp_path):
    add_document("a.png")

    def run_export(**options):
        output = tmp_path / "sheet.csv"
        call_command(
            "export", collection=collection.name, format="archivesspace", output=output, **options
        )
        return output.read_bytes()

    return run_export


@pytest.mark.parametrize(("version", "importer_versions"), VERSIONS)
def test_command_writes_link_for_version(run_export, version, importer_versions):
    options = {"archivesspace_version": version} if version else {}
    content = run_export(ead_id="town", base_url=BASE_URL, **options)
    assert validate_archivesspace(content, importer_versions)[-1]["digital_object_title"] == "a.png"


@pytest.mark.parametrize(("version", "importer_versions"), VERSIONS)
def test_api_writes_link_for_version(
    api_client, collection, add_document, run_jobs, version, importer_versions
):
    add_document("a.png")
    url = f"/api/collections/{collection.uuid}/exports/"
    options = {"archivesspace_version": version} if version else {}
    body = {"format": "archivesspace", "ead_id": "town", "base_url": BASE_URL, **options}
    export = api_client.post(url, body, format="json").json()
    run_jobs()
    content = api_client.get(f"{url}{export['id']}/file/").getvalue()
    assert validate_archivesspace(content, importer_versions)[-1]["digital_object_title"] == "a.png"


def test_command_requires_ead_id(run_export, tmp_path):
    with pytest.raises(CommandError, match="--ead-id"):
        run_export(ead_id=" ")
    assert not (tmp_path / "sheet.csv").exists()
    assert {row["ead"] for row in validate_archivesspace(run_export(ead_id="town"))} == {"town"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, "ead_id"), ({"ead_id": "town", "archivesspace_version": "6"}, "archivesspace_version")],
)
def test_api_rejects_invalid_options(api_client, collection, options, expected):
    url = f"/api/collections/{collection.uuid}/exports/"
    response = api_client.post(url, {"format": "archivesspace", **options}, format="json")
    assert response.status_code == 400
    assert expected in response.text
    assert not collection.exports.exists()


def test_archivesspace_sheet_without_links_suits_every_version(documents, export_with_options):
    *_, open_row, restricted_row = validate_archivesspace(
        export_with_options("archivesspace", ead_id="town")
    )
    assert (open_row["restrictions_flag"], restricted_row["restrictions_flag"]) == ("0", "1")


def test_archivesspace_links_pdf_as_non_representative_file(documents, export_with_options):
    content = export_with_options("archivesspace", ead_id="town", base_url=BASE_URL)
    *_, open_row, restricted_row = validate_archivesspace(content, versions=("3.5", "4"))
    assert open_row["nonrep_file_uri"].startswith(PDF_URL_PREFIX)
    assert restricted_row["nonrep_file_uri"] == ""
