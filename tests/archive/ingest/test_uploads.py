"""Resumable uploads through the API."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.ingest import TWO_PAGES

DESCRIPTOR = {"path": "letters/a.tif", "size": len(TWO_PAGES), "modified": 1000}


@pytest.fixture
def batches_url(collection):
    return f"/api/collections/{collection.uuid}/batches/"


@pytest.fixture
def send_part(api_client, batches_url, batch):
    def post_part(start, end, **overrides):
        file = SimpleUploadedFile("part", TWO_PAGES[start:end])
        data = DESCRIPTOR | {"offset": start, "file": file} | overrides
        return api_client.post(f"{batches_url}{batch.uuid}/parts/", data).json()

    return post_part


@pytest.fixture
def get_step(api_client, batches_url):
    def post_plan(**overrides):
        data = {"batch": "Box 1", "files": [DESCRIPTOR | overrides]}
        return api_client.post(f"{batches_url}plan/", data, format="json").json()[0]

    return post_plan


def test_upload_resumes_and_ignores_repeated_parts(batch, send_part, get_step):
    for start, end in [(0, 100), (0, 100), (300, 400)]:
        assert send_part(start, end)["received"] == 100
    assert get_step() == {
        "path": "letters/a.tif",
        "type": "letters",
        "known": False,
        "received": 100,
        "supersedes": False,
        "superseded": False,
    }
    assert send_part(100, None)["scan"]["id"] == send_part(100, None)["scan"]["id"]
    assert batch.scans.get().original.read() == TWO_PAGES
    assert get_step()["known"]


def test_upload_restarts_for_modified_file(send_part, get_step):
    send_part(0, 100)
    assert get_step(modified=2000)["received"] == 0
    assert send_part(100, 200, modified=2000)["received"] == 0
    send_part(0, None)
    assert not get_step(modified=2000)["known"]


def test_upload_rejects_oversized_file_at_first_part(send_part):
    assert "larger than" in send_part(0, 100, size=2**40)["detail"]


def test_scan_list_reports_duplicate_content(api_client, batches_url, batch, receive_scan):
    for path in ("a.tif", "b.tif"):
        receive_scan(path, TWO_PAGES)
    scans = api_client.get(f"{batches_url}{batch.uuid}/scans/").json()["results"]
    assert [scan["same_as"] for scan in scans] == [None, "box 1/a.tif"]
