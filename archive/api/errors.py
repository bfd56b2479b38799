"""Maps the services' exceptions to HTTP responses."""

from typing import Any

from rest_framework import status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from archive.errors import ConflictError, InvalidRequestError


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Respond with 409 to a conflict and 400 to an invalid request. DRF handles other errors."""
    if isinstance(error, ConflictError):
        return Response({"detail": str(error)}, status.HTTP_409_CONFLICT)
    if isinstance(error, InvalidRequestError):
        return Response({"detail": str(error)}, status.HTTP_400_BAD_REQUEST)
    return exception_handler(error, context)
