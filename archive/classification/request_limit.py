"""Limits how many classification requests wait for a worker in one web process."""

from threading import BoundedSemaphore
from typing import Any

from django.core.files import File

from archive.classification import requests
from archive.models import Collection

# Each request blocks one of the web server's threads while it waits, and review needs the others.
MAX_CONCURRENT_REQUESTS = 4

_semaphore = BoundedSemaphore(MAX_CONCURRENT_REQUESTS)


class TooManyRequestsError(Exception):
    """`MAX_CONCURRENT_REQUESTS` classification requests are already waiting."""


def classify_within_limit(*, collection: Collection, file: File[bytes]) -> dict[str, Any]:
    """Classify `file` with the active model, or raise `TooManyRequestsError` without waiting.

    Raise `TimeoutError` if no worker responds.
    """
    if not _semaphore.acquire(blocking=False):
        raise TooManyRequestsError
    try:
        return requests.classify_file(collection=collection, file=file)
    finally:
        _semaphore.release()
