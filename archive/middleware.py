"""Middleware that limits request sizes, retries deadlocks and reports outages."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext

from archive.errors import InvalidRequestError
from archive.ingest import scans
from archive.outages import describe_outage, is_deadlock
from archive.storage import disk_space

SMALL_BODY_BYTES = 2**20
MAX_DEADLOCK_ATTEMPTS = 3
REPLAYABLE_CONTENT_TYPES = ("application/json", "application/x-www-form-urlencoded")
View = Callable[[HttpRequest], HttpResponse]


def limit_request_size(get_response: View) -> View:
    """Return middleware that rejects a body over the size limit or the free disk space.

    Django would spool a body of any size to disk before a view could reject it.
    """

    def check_request(request: HttpRequest) -> HttpResponse:
        size = _get_content_length(request)
        try:
            scans.validate_file_size(size)
            if size > SMALL_BODY_BYTES:
                disk_space.require_free_space(2 * size)
        except OSError as error:
            return JsonResponse({"detail": describe_outage(error)}, status=503)
        except InvalidRequestError as error:
            return JsonResponse({"detail": str(error)}, status=413)
        return get_response(request)

    return check_request


class DeadlockResponse(HttpResponse):
    """Signals to `OutageMiddleware` that the view's transaction was a deadlock victim."""


class OutageMiddleware:
    """Retries a request after a deadlock, and responds with 503 during an outage."""

    def __init__(self, get_response: View) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        attempt_count = MAX_DEADLOCK_ATTEMPTS if _buffer_body(request) else 1
        for _ in range(attempt_count):
            response = self._get_response(request)
            if not isinstance(response, DeadlockResponse):
                return response
        message = gettext("Others are changing the same documents. Try again.")
        return _build_outage_response(request, message)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """Convert a deadlock or an outage to a response. Other errors propagate."""
        if is_deadlock(error):
            return DeadlockResponse(status=503)
        message = describe_outage(error)
        return _build_outage_response(request, message) if message else None


def _get_content_length(request: HttpRequest) -> int:
    length = request.headers.get("Content-Length", "")
    return int(length) if length.isdecimal() else 0


def _buffer_body(request: HttpRequest) -> bool:
    """Buffer a small form or JSON body, and return whether `request` can be replayed.

    Uploads are not buffered: the client retries them.
    """
    length = _get_content_length(request)
    if request.content_type in REPLAYABLE_CONTENT_TYPES and length <= SMALL_BODY_BYTES:
        return len(request.body) == length
    return length == 0


def _build_outage_response(request: HttpRequest, message: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": message}, status=503)
    return HttpResponse(render_to_string("503.html", {"cause": message}), status=503)
