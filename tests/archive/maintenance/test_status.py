"""The failures and corrupt originals that the system status lists."""

from datetime import timedelta
from pathlib import Path

import pytest
from django.db.models import F

from archive.maintenance import status
from archive.models import Job, Scan
from archive.storage import fixity
from tests.support.scans import draw_page, encode_pages

LETTER, INVOICE, MINUTES = (
    encode_pages(draw_page(kind)) for kind in ("letter", "invoice", "minutes")
)


pytestmark = pytest.mark.usefixtures("stub_encoder", "stub_ocr")


def test_status_lists_corrupt_originals_until_reingested(
    receive_scan, run_jobs, disable_auto_retrain
):
    files = {"a.png": LETTER, "b.png": INVOICE, "c.png": MINUTES}
    changed_scan, missing_scan, _ = (
        receive_scan(path, content)[0] for path, content in files.items()
    )
    run_jobs()
    Path(changed_scan.original.path).write_bytes(LETTER[:-1] + b"x")
    Path(missing_scan.original.path).unlink()
    fixity.schedule_verification()
    assert not Job.objects.exists()
    Scan.objects.update(created=F("created") - timedelta(days=31))
    fixity.schedule_verification()
    run_jobs()
    assert [(row["path"], row["fault"]) for row in status.get_system_status()["originals"]] == [
        ("a.png", "changed"),
        ("b.png", "missing"),
    ]
    for path, content in files.items():
        receive_scan(path, content)
    assert not fixity.get_corrupt_scans().exists()
    assert not any(map(fixity.verify_scan, Scan.objects.all()))


def test_status_page_lists_and_retries_failure(
    client, user, receive_scan, run_jobs, disable_auto_retrain
):
    scan, _ = receive_scan("a.png", LETTER)
    Job.objects.update(attempts=3)
    run_jobs()
    client.force_login(user)
    assert "a.png failed again and again" in client.get("/administration/").text
    client.post("/administration/", {"failure": scan.batch.uuid})
    run_jobs()
    assert "Nothing has failed" in client.get("/administration/").text
