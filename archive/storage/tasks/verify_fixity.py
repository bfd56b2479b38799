"""The `VERIFY_FIXITY` job. It runs in short time slices, so that it delays no other job."""

import logging
import time

from archive.jobs import outbox
from archive.models import Job
from archive.storage import fixity

logger = logging.getLogger(__name__)

TIME_SLICE_SECONDS = 2
MAX_SCANS_PER_JOB = 500


def verify_overdue_scans(job: Job) -> None:
    """Verify overdue originals for `TIME_SLICE_SECONDS`, and queue a new job if any remain."""
    deadline = time.monotonic() + TIME_SLICE_SECONDS
    for scan in fixity.get_overdue_scans(job.collection)[:MAX_SCANS_PER_JOB]:
        if fixity_error := fixity.verify_scan(scan):
            logger.error("The original of %s in %s is %s", scan.path, job.collection, fixity_error)
        if time.monotonic() > deadline:
            break
    with outbox.complete_job(job):
        fixity.schedule_verification()


def handle_failure(job: Job, error_message: str) -> None:
    """Log `error_message` and drop the job. The next scheduled verification retries."""
    with outbox.complete_job(job):
        logger.error("Checking the originals of %s %s", job.collection, error_message)
