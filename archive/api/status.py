"""The endpoint that reports the installation's status and retries failures."""

from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.permissions import IsAdminUser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from archive.api.base import validate_input
from archive.maintenance import status


class RetrySerializer(serializers.Serializer[Any]):
    failure = serializers.UUIDField()


class StatusView(APIView):
    permission_classes = (IsAdminUser,)

    @extend_schema(
        responses=OpenApiTypes.OBJECT,
        description="Workers, queues, failures and free disk. "
        "For the installation's administrators.",
    )
    def get(self, request: Request) -> Response:
        """Return the workers, queues, failures and free disk space."""
        return Response(status.get_system_status())

    @extend_schema(
        request=RetrySerializer,
        responses=OpenApiTypes.OBJECT,
        description="Try one of the failures again.",
    )
    def post(self, request: Request) -> Response:
        """Retry the failed batch or model version whose id is `failure`."""
        body = validate_input(RetrySerializer, request.data)
        status.retry_failure(failure=body["failure"])
        return self.get(request)
