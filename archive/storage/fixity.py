"""Fixity checks: comparison of stored originals with the SHA-256 recorded at ingestion."""

import hashlib
from datetime import timedelta

from django.conf import settings
from django.core.files import File
from django.core.files.storage import Storage
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Coalesce, Now

from archive.jobs import outbox
from archive.models import Collection, Job, Scan

CHUNK_SIZE = 2**20


def hash_file(file: File[bytes]) -> tuple[str, int]:
    """Return the hexadecimal SHA-256 of `file` and its size in bytes, reading it in chunks."""
    digest = hashlib.sha256()
    size = 0
    for chunk in file.chunks(CHUNK_SIZE):
        digest.update(chunk)
        size += len(chunk)
    return digest.hexdigest(), size


def hash_stored_file(storage: Storage, name: str) -> str | None:
    """Return the hexadecimal SHA-256 of the stored file `name`, or None if it cannot be read."""
    try:
        with storage.open(name) as file:
            return hash_file(file)[0]
    except OSError:
        return None


def verify_scan(scan: Scan) -> str:
    """Hash the original of `scan`, then store and return its fixity error, or "" if intact."""
    actual_sha256 = hash_stored_file(scan.original.storage, scan.original.name)
    fixity_error = ""
    if actual_sha256 is None:
        fixity_error = Scan.FixityErrorCode.MISSING
    elif actual_sha256 != scan.sha256:
        fixity_error = Scan.FixityErrorCode.CHANGED
    Scan.objects.filter(pk=scan.pk).update(verified=Now(), fixity_error=fixity_error)
    return fixity_error


def get_overdue_scans(collection: Collection) -> QuerySet[Scan]:
    """Return the scans of `collection` last verified or received over `VERIFY_DAYS` ago."""
    scans = Scan.objects.filter(batch__collection=collection).order_by()
    cutoff = Now() - timedelta(days=settings.VERIFY_DAYS)
    return scans.alias(last_hashed=Coalesce("verified", "created")).filter(last_hashed__lt=cutoff)


@transaction.atomic
def schedule_verification() -> None:
    """Queue a `VERIFY_FIXITY` job for each collection that has overdue scans and no such job."""
    for collection in Collection.objects.exclude(jobs__kind=Job.Kind.VERIFY_FIXITY):
        if settings.VERIFY_DAYS and get_overdue_scans(collection).exists():
            outbox.enqueue_jobs(Job(kind=Job.Kind.VERIFY_FIXITY, collection=collection))


def get_corrupt_scans() -> QuerySet[Scan]:
    """Return the scans of all collections whose original was missing or changed when verified."""
    return Scan.objects.exclude(fixity_error="").select_related("batch__collection")
