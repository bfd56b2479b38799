"""Classifies a single file for an API client, without adding it to a batch.

The web process loads no model, so it enqueues a job and polls for the result.
"""

import time
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.jobs import outbox
from archive.models import ClassificationRequest, Collection, Job

MAX_FILE_BYTES = 500 * 2**20
RESPONSE_TIMEOUT = timedelta(minutes=5)
POLL_INTERVAL_SECONDS = 0.05


def classify_file(*, collection: Collection, file: File[bytes]) -> dict[str, Any]:
    """Block until a worker has classified `file`, and return the result. The file is not kept.

    Raises `TimeoutError` if the job does not finish within `RESPONSE_TIMEOUT`.
    """
    if not collection.active_version:
        raise InvalidRequestError(
            _("This collection has no model yet. Add scans and two types first.")
        )
    if file.size > MAX_FILE_BYTES:
        raise InvalidRequestError(
            _("The file is larger than {limit} MB. Add it to a batch.").format(
                limit=MAX_FILE_BYTES // 2**20
            )
        )
    file_name = f"{collection.uuid}/enquiries/{uuid4()}"
    request = ClassificationRequest.objects.create(collection=collection, file=file_name)
    try:
        default_storage.save(file_name, file)
        with transaction.atomic():
            outbox.enqueue_jobs(
                Job(kind=Job.Kind.CLASSIFY, collection=collection, classification_request=request)
            )
        _wait_for_job(request)
        request.refresh_from_db()
    finally:
        _delete_requests(ClassificationRequest.objects.filter(pk=request.pk))
    if request.result is None:
        raise InvalidRequestError(_("The file {problem}").format(problem=request.error_message))
    return dict(request.result)


def delete_abandoned_requests() -> None:
    """Delete the requests, with their files, that a terminated web process has left behind."""
    _delete_requests(ClassificationRequest.objects.filter(created__lt=Now() - 2 * RESPONSE_TIMEOUT))


def _wait_for_job(request: ClassificationRequest) -> None:
    deadline = time.monotonic() + RESPONSE_TIMEOUT.total_seconds()
    while request.jobs.exists():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Request {request.uuid} exceeded the timeout {RESPONSE_TIMEOUT}.")
        time.sleep(POLL_INTERVAL_SECONDS)


def _delete_requests(requests: QuerySet[ClassificationRequest]) -> None:
    for request in requests:
        default_storage.delete(request.file.name)
        request.delete()
