"""The endpoint `/api/status/`."""

from archive.models import Scan


def test_failure_is_listed_until_retried(api_client, collection, batch, receive_scan):
    receive_scan("a.png", b"content")
    collection.jobs.all().delete()
    Scan.objects.update(
        state=Scan.State.REFUSED, error_code="unreadable", error_message="could not be opened."
    )
    [failure] = api_client.get("/api/status/").json()["failures"]
    assert failure == {
        "id": str(batch.uuid),
        "collection": "Town archive",
        "problem": "box 1/a.png could not be opened.",
    }
    status = api_client.post("/api/status/", {"failure": failure["id"]}).json()
    assert status["failures"] == []
    assert {"name": "pages", "jobs": 1, "workers": 0} in status["queues"]
