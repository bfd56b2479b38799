"""Endpoints for batches and their scans."""

from dataclasses import asdict
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_serializer
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from archive.api.base import (
    BINARY_RESPONSE,
    CollectionScopedViewSet,
    UuidSerializer,
    named_action,
    validate_input,
)
from archive.api.scans import (
    ScanFilterSerializer,
    ScanSerializer,
    UploadPartSerializer,
    UploadPlanRequestSerializer,
    UploadReceiptSerializer,
    UploadSerializer,
    UploadStepSerializer,
)
from archive.documents import collections
from archive.exports.arrangement import Arrangement
from archive.exports.responses import download_original
from archive.ingest import scans, uploads
from archive.ingest.rescans import resolution
from archive.maintenance.trash import trash_batch
from archive.models import Batch
from archive.names import normalize_name
from archive.review import audits
from archive.search import visibility
from archive.search.counts import BatchProgress, get_progress_by_batch


class BatchSerializer(UuidSerializer[Batch]):
    progress = serializers.SerializerMethodField()

    class Meta:
        model = Batch
        fields = ("id", "name", "split", "progress")

    def get_progress(self, batch: Batch) -> dict[str, Any]:
        return asdict(self._progress_by_batch[batch.pk])

    @cached_property
    def _progress_by_batch(self) -> dict[int, BatchProgress]:
        return get_progress_by_batch(self.all_instances)


class BatchNameSerializer(serializers.Serializer[None]):
    name = serializers.CharField()


class PathResolutionSerializer(serializers.Serializer[None]):
    scans = serializers.ListField(child=serializers.UUIDField(), min_length=1, max_length=1000)
    resolution = serializers.ChoiceField(
        resolution.RESOLUTIONS,
        help_text="`use` supersedes the other files at the path. `keep-both` renames the later.",
    )


@extend_schema_serializer(component_name="Unit")
class ArrangementUnitSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    title = serializers.CharField()
    level = serializers.CharField()
    documents = serializers.IntegerField(source="document_count")


class BatchViewSet(CollectionScopedViewSet[Batch]):
    """Batches, with how far their reading has come."""

    serializer_class = BatchSerializer

    def get_queryset(self) -> QuerySet[Batch]:
        return self.collection.batches.all()

    @extend_schema(description="Make a batch, or get the one of that name.")
    def create(self, request: Request, **kwargs: Any) -> Response:
        """Create a batch, or return the existing one with that name."""
        body = self.validate_body()
        batch, _is_new = collections.get_or_create_batch(collection=self.collection, **body)
        return self.build_created_response(batch)

    @extend_schema(request=BatchNameSerializer)
    def partial_update(self, request: Request, **kwargs: Any) -> Response:
        """Rename a batch."""
        name = self.validate_body(BatchNameSerializer)["name"]
        collections.rename_batch(batch=self.get_object(), name=name)
        return self.retrieve(request)

    @extend_schema(description="Move the batch to the bin.")
    def destroy(self, request: Request, **kwargs: Any) -> Response:
        """Move the batch to the trash."""
        trash_batch(batch=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, description="Lift the stop that a failed audit put on the batch.")
    @named_action("allow-accepting", detail=True, methods=["post"])
    def enable_auto_accept(self, request: Request, **kwargs: Any) -> Response:
        """Enable auto-accepting again after a failed audit."""
        audits.enable_auto_accept(batch=self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None, description="Try again every file that has a problem.")
    @named_action("retry", detail=True, methods=["post"])
    def retry_failed_scans(self, request: Request, **kwargs: Any) -> Response:
        """Queue every scan of the batch that has an error again."""
        scans.retry_failed_scans(batch=self.get_object())
        return self.retrieve(request)

    @extend_schema(
        request=PathResolutionSerializer,
        description="Put superseded files, or files that share a path, to use.",
    )
    @named_action("resolve-paths", detail=True, methods=["post"])
    def resolve_paths(self, request: Request, **kwargs: Any) -> Response:
        """Resolve path conflicts in favor of the listed scans, or keep all files."""
        body = self.validate_body(PathResolutionSerializer)
        resolution.resolve_paths(
            batch=self.get_object(),
            scan_ids=body["scans"],
            resolution=body["resolution"],
            by=self.user,
        )
        return self.retrieve(request)

    @extend_schema(
        responses=ArrangementUnitSerializer(many=True),
        description="The batch's folders as series, boxes and files.",
    )
    @named_action("arrangement", detail=True)
    def list_arrangement_units(self, request: Request, **kwargs: Any) -> Response:
        """List the batch's directories as archival units: series, boxes and files."""
        return self.build_list_response(
            list(Arrangement(self.get_object())), ArrangementUnitSerializer
        )

    @extend_schema(
        parameters=[ScanFilterSerializer],
        responses=ScanSerializer(many=True),
        description="Every file received, and what became of it.",
    )
    @named_action("scans", detail=True)
    def list_scans(self, request: Request, **kwargs: Any) -> Response:
        """List the batch's visible scans with their states, errors and duplicates."""
        filters = validate_input(ScanFilterSerializer, request.query_params)
        visible_scans = visibility.get_visible_scans(self.collection)
        batch_scans = visible_scans.filter(batch=self.get_object()).with_duplicates(self.collection)
        return self.build_list_response(batch_scans.filter(**filters), ScanSerializer)

    @extend_schema(
        request=UploadSerializer,
        responses={200: ScanSerializer, 201: ScanSerializer},
        description="Add one file. 200 means that the batch had it already.",
    )
    @list_scans.mapping.post
    def upload_scan(self, request: Request, **kwargs: Any) -> Response:
        """Ingest one file. The status is 201 for a new scan, and 200 for an existing one."""
        body = self.validate_body(UploadSerializer)
        scan, is_new = scans.ingest_scan(
            batch=self.get_object(),
            path=body["path"] or body["file"].name,
            file=body["file"],
            label=body["type"],
            uses_directory_labels=body["labels_from_folders"],
            by=self.user,
        )
        status_code = status.HTTP_201_CREATED if is_new else status.HTTP_200_OK
        return Response(ScanSerializer(scan).data, status_code)

    @extend_schema(
        parameters=[OpenApiParameter("scan", UUID, "path")],
        responses=BINARY_RESPONSE,
        description="A file as it was received.",
    )
    @named_action("original", detail=True, url_path="scans/(?P<scan>[^/]+)/original")
    def download_original(self, request: Request, scan: str, **kwargs: Any) -> FileResponse:
        """Return the original file of the scan whose UUID is `scan`."""
        downloadable_scans = visibility.get_downloadable_scans(self.collection)
        batch_scans = downloadable_scans.filter(batch=self.get_object())
        return download_original(generics.get_object_or_404(batch_scans, uuid=scan))

    @extend_schema(
        request=UploadPlanRequestSerializer,
        responses=UploadStepSerializer(many=True),
        description="For a folder's files: the order in which to send them, "
        "and what is here already.",
    )
    @named_action("plan", detail=False, methods=["post"], pagination_class=None)
    def plan_upload(self, request: Request, **kwargs: Any) -> Response:
        """Return a directory's files in upload order, each with its upload state."""
        body = self.validate_body(UploadPlanRequestSerializer)
        batches = self.collection.batches.filter(normalized_name=normalize_name(body["batch"]))
        steps = uploads.plan_upload(
            batch=batches.first(),
            root=body["folder"],
            descriptors=[uploads.FileDescriptor(**fields) for fields in body["files"]],
            uses_directory_labels=body["labels_from_folders"],
        )
        return Response([asdict(step) for step in steps])

    @extend_schema(
        request=UploadPartSerializer,
        responses=UploadReceiptSerializer,
        description="Add a part of a file. The last part makes it a scan.",
    )
    @named_action("parts", detail=True, methods=["post"])
    def append_upload_part(self, request: Request, **kwargs: Any) -> Response:
        """Append a part to a resumable upload. The last part creates the scan."""
        body = self.validate_body(UploadPartSerializer)
        received_bytes, ingest_result = uploads.append_upload_part(
            batch=self.get_object(),
            descriptor=uploads.FileDescriptor(body["path"], body["size"], body["modified"]),
            offset=body["offset"],
            content=body["file"],
            label=body["type"],
            uses_directory_labels=body["labels_from_folders"],
            by=self.user,
        )
        scan, is_new = ingest_result or (None, False)
        receipt = {"received": received_bytes, "scan": scan, "new": is_new}
        return Response(UploadReceiptSerializer(receipt).data)
