"""Endpoints that start, poll, download and delete exports."""

from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from archive.api.base import BINARY_RESPONSE, CollectionScopedViewSet, UuidSerializer, named_action
from archive.exports import lifecycle
from archive.exports.registry import FORMATS
from archive.exports.responses import download_export
from archive.models import Export
from archive.models.accounts import Role
from archive.search.filters import Filters


class ExportSerializer(UuidSerializer[Export]):
    format = serializers.ChoiceField(list(FORMATS))
    filters = Filters(required=False)
    problem = serializers.CharField(
        source="status_message",
        read_only=True,
        help_text="Why it failed or was withdrawn, or what it left out.",
    )

    class Meta:
        model = Export
        read_only_fields = ("state", "done", "total", "seconds_left", "size", "problem", "created")
        fields = (
            "id",
            "format",
            "filters",
            "base_url",
            "ead_id",
            "archivesspace_version",
            *read_only_fields,
        )


class ExportViewSet(CollectionScopedViewSet[Export]):
    """Exports, which a worker writes. They are kept for a week."""

    serializer_class = ExportSerializer
    read_role = Role.ARCHIVIST

    def get_queryset(self) -> QuerySet[Export]:
        return self.collection.exports.all()

    def create(self, request: Request, **kwargs: Any) -> Response:
        """Start an export. Poll it until its `state` is no longer `waiting`."""
        body = self.validate_body()
        return self.build_created_response(
            lifecycle.request_export(collection=self.collection, by=self.user, **body)
        )

    def destroy(self, request: Request, **kwargs: Any) -> Response:
        """Stop or remove an export."""
        lifecycle.delete_exports(exports=self.get_queryset().filter(pk=self.get_object().pk))
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=BINARY_RESPONSE, description="Download it.")
    @named_action("file", detail=True)
    def download_file(self, request: Request, **kwargs: Any) -> FileResponse:
        """Return the finished export's file."""
        return download_export(self.get_object())
