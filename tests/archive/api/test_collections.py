"""The endpoints of a collection itself."""

from threading import BoundedSemaphore
from unittest.mock import Mock

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from archive.classification import request_limit, requests
from archive.models import Collection


@pytest.fixture
def classify_file(monkeypatch):
    """A mock of the service that waits for a worker, behind a limit of one request."""
    mock = Mock(return_value={"type": "letter"})
    monkeypatch.setattr(requests, "classify_file", mock)
    monkeypatch.setattr(request_limit, "_semaphore", BoundedSemaphore(1))
    return mock


def request_classification(client):
    """Post a file to `classify/`, and return the response."""
    return client.post_multipart("classify/", file=SimpleUploadedFile("a.png", b"content"))


def test_create_applies_settings_to_new_collection_only(api_client):
    first = api_client.post("/api/collections/", {"name": "Estate", "tolerance": 3}).json()
    second = api_client.post("/api/collections/", {"name": "estate", "tolerance": 7}).json()
    assert (first["name"], first["tolerance"], first["new"]) == ("Estate", 3, True)
    assert second == first | {"new": False}


def test_retrieve_counts_documents(collection_api, add_document):
    add_document("a.png", confirmed=True)
    add_document("b.png")
    counts = collection_api.get("").json()["documents"]
    assert (counts["total"], counts["confirmed"], counts["unsorted"]) == (2, 1, 1)


def test_update_changes_all_settings_or_none(collection_api):
    assert (
        "no language" in collection_api.patch("", name="Parish", languages="qqq").json()["detail"]
    )
    assert collection_api.get("").json()["name"] == "Town archive"
    body = collection_api.patch("", name="Parish", tolerance=0, ocr="paper").json()
    assert (body["name"], body["tolerance"], body["ocr"]) == ("Parish", 0, "paper")


def test_sample_creates_collection_with_scans(api_client):
    body = api_client.post("/api/collections/sample/").json()
    assert body["is_sample"] is True
    assert Collection.objects.get(uuid=body["id"]).jobs.for_scans().count() > 0


def test_imported_labels_are_exported(collection_api, add_document):
    add_document("a.png")
    file = SimpleUploadedFile("labels.csv", b"path,type\na.png,invoice")
    assert collection_api.post_multipart("labels/", file=file).json()["confirmed"] == 1
    assert b"invoice,confirmed" in collection_api.get("export/csv/").getvalue()


def test_classify_throttles_request_over_limit(collection_api, classify_file):
    with request_limit._semaphore:
        response = request_classification(collection_api)
    assert (response.status_code, response["Retry-After"]) == (429, "1")
    classify_file.assert_not_called()
    assert request_classification(collection_api).json() == {"type": "letter"}


def test_classify_releases_semaphore_after_timeout(collection_api, classify_file):
    classify_file.side_effect = [TimeoutError, {"type": "invoice"}]
    response = request_classification(collection_api)
    assert (response.status_code, response.json()) == (503, {"detail": "No worker answered."})
    assert request_classification(collection_api).json() == {"type": "invoice"}
