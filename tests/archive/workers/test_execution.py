"""Claims, and which failures count as an attempt."""

import errno
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from archive.ingest import reprocessing, scans
from archive.ingest.tasks import embed_pages, open_scan, process_page
from archive.jobs import claims, outbox
from archive.jobs.claims import Interruption
from archive.maintenance import status
from archive.models import Job, Page, PageContent
from archive.review import decisions
from archive.workers.execution import MAX_ATTEMPTS, execute_delivery
from classifier.errors import SetupError
from tests.support.ingest import encode_small_scan
from tests.support.jobs import build_delivery, claim_job, run_pending_jobs

pytestmark = pytest.mark.usefixtures("stub_encoder", "stub_ocr", "disable_auto_retrain")


@pytest.fixture
def scan(receive_scan):
    scan, _ = receive_scan("a.png", encode_small_scan("letter"))
    return scan


@pytest.fixture
def embedding_jobs(receive_scan):
    """The jobs of three pages that have been read, and wait for the encoder."""
    receive_scan("a.tif", encode_small_scan("letter", "invoice", "minutes", image_format="TIFF"))
    run_pending_jobs(until_kind=Job.Kind.EMBED_PAGE)
    return list(Job.objects.for_scans())


def expire_leases():
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))


def test_repeated_message_does_not_take_a_live_claim(scan):
    delivery = build_delivery(Job.objects.get())
    assert [job.scan for job in claims.claim_jobs(delivery)] == [scan]
    assert claims.claim_jobs(delivery) == []


def test_superseded_message_claims_nothing(scan):
    old_delivery = build_delivery(Job.objects.get())
    build_delivery(Job.objects.get())
    assert claims.claim_jobs(old_delivery) == []


def test_expired_claim_is_taken_over_and_stored_once(scan):
    job = claim_job(Job.objects.get())
    expire_leases()
    execute_delivery(build_delivery(job))
    with pytest.raises(outbox.LostClaimError):
        open_scan.create_pages(job)
    assert Page.objects.count() == 1


@pytest.mark.parametrize(
    ("interruption", "expected_counts"),
    [
        (Interruption.CRASH, (1, 0)),
        (Interruption.KILL, (0, 1)),
        (Interruption.OUTAGE, (0, 0)),
        ("", (0, 1)),
    ],
)
def test_takeover_counts_by_its_cause(scan, interruption, expected_counts):
    delivery = build_delivery(Job.objects.get(), interruption=interruption)
    [job] = claims.claim_jobs(delivery)
    assert (job.attempts, job.kills) == (0, 0)
    if not interruption:
        expire_leases()
    [job] = claims.claim_jobs(delivery)
    assert (job.attempts, job.kills) == expected_counts


def test_scan_is_refused_after_repeated_crashes_and_can_be_retried(scan, run_jobs):
    delivery = build_delivery(Job.objects.get(), interruption=Interruption.CRASH)
    for _ in range(MAX_ATTEMPTS):
        claims.claim_jobs(delivery)
    execute_delivery(delivery)
    scan.refresh_from_db()
    assert scan.state == "refused"
    assert "crashed" in scan.error_message
    scans.retry_scan(scan=scan)
    run_jobs()
    scan.refresh_from_db()
    assert (scan.state, scan.error_message) == ("read", "")


def test_setup_error_counts_no_attempt_and_is_reported(scan, run_jobs, monkeypatch):
    monkeypatch.setattr(process_page, "read_text", Mock(side_effect=SetupError("Install it.")))
    run_jobs()
    assert Job.objects.values_list("claimed", "attempts").get() == (None, 0)
    assert status.get_system_status()["worker_problem"] == "Install it."


def test_full_disk_counts_no_attempt(scan, run_jobs, monkeypatch):
    error = OSError(errno.ENOSPC, "No space left on device")
    monkeypatch.setattr(process_page, "read_text", Mock(side_effect=error))
    with pytest.raises(OSError, match="No space"):
        run_jobs()
    assert Job.objects.get().attempts == 0


def test_failing_page_is_retried_with_backoff_and_keeps_label(scan, batch, run_jobs, monkeypatch):
    monkeypatch.setattr(process_page, "read_text", Mock(side_effect=RuntimeError("out of memory")))
    run_pending_jobs(until_kind=Job.Kind.PREVIEW_PAGE)
    job = Job.objects.get()
    letter = batch.collection.types.get(name="letter")
    decisions.confirm_type(document=batch.documents.get(), doc_type=letter, by=None, route="import")
    delays = [execute_delivery(build_delivery(job))[job.pk].seconds for _ in range(MAX_ATTEMPTS)]
    assert delays == [5, 20, 45]
    run_jobs()
    scan.refresh_from_db()
    assert "out of memory" in scan.error_message
    assert batch.documents.get().doc_type == letter


def test_pages_are_embedded_in_one_batch_and_stored_only_then(embedding_jobs, monkeypatch):
    embed_images = Mock(wraps=embed_pages.embed_images)
    monkeypatch.setattr(embed_pages, "embed_images", embed_images)
    assert not PageContent.objects.exists()
    execute_delivery(build_delivery(*embedding_jobs))
    [images] = embed_images.call_args.args
    assert [image.size for image in images] == [(224, 224)] * 3
    assert Page.objects.filter(finished__isnull=False, content__isnull=False).count() == 3


def test_one_bad_page_does_not_fail_its_batch(embedding_jobs, run_jobs):
    bad_job, *other_jobs = embedding_jobs
    Job.objects.filter(pk=bad_job.pk).update(pixels=b"damaged")
    assert len(execute_delivery(build_delivery(*embedding_jobs))) == 3
    assert not Job.objects.filter(attempts__gt=0).exists()
    run_jobs()
    assert set(PageContent.objects.values_list("page", flat=True)) == {
        job.page_id for job in other_jobs
    }


def test_rotation_discards_content_that_awaits_its_embedding(embedding_jobs, run_jobs):
    claimed_jobs = claims.claim_jobs(build_delivery(*embedding_jobs))
    reprocessing.rotate_page(page=embedding_jobs[0].page, degrees=90)
    embed_pages.embed_pages(*claimed_jobs)
    assert PageContent.objects.count() == 2
    assert Job.objects.for_scans().get().kind == Job.Kind.ROTATE_PAGE


def test_new_ocr_options_discard_text_that_awaits_its_embedding(embedding_jobs, collection):
    reprocessing.set_ocr_options(collection=collection, setting="paper")
    assert [job.kind for job in Job.objects.for_scans()] == [Job.Kind.OCR_PAGE] * 3


def test_device_failure_refuses_no_page(embedding_jobs, monkeypatch):
    monkeypatch.setattr(embed_pages, "embed_images", Mock(side_effect=RuntimeError("CUDA error")))
    for _ in range(MAX_ATTEMPTS + 1):
        assert execute_delivery(build_delivery(embedding_jobs[0]))
    assert "CUDA error" in status.get_system_status()["worker_problem"]


def test_failed_embedding_leaves_no_preview(
    embedding_jobs, run_jobs, django_capture_on_commit_callbacks
):
    names = [job.payload["fields"]["preview"] for job in embedding_jobs]
    assert all(map(default_storage.exists, names))
    Job.objects.update(attempts=MAX_ATTEMPTS)
    with django_capture_on_commit_callbacks(execute=True):
        run_jobs()
    assert not any(map(default_storage.exists, names))
