"""Endpoints for a collection's trash, which the API calls its bin, and for deleted collections."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers, status
from rest_framework.permissions import IsAdminUser
from rest_framework.request import Request
from rest_framework.response import Response

from archive.api.base import (
    CollectionScopedViewSet,
    UuidSerializer,
    UuidViewSet,
    named_action,
    validate_input,
)
from archive.api.selection import DocumentSelectionSerializer, get_selected_documents
from archive.exports import lifecycle
from archive.maintenance import trash
from archive.models import Batch, Collection, Scan
from archive.models.accounts import Role

MAX_ITEMS_PER_REQUEST = 20_000


@extend_schema_serializer(component_name="Item")
class TrashItemSerializer(UuidSerializer[Batch]):
    files = serializers.IntegerField(source="scans.count")
    withdrawn_exports = serializers.SerializerMethodField()

    class Meta:
        model = Batch
        fields = ("id", "name", "files", "binned", "withdrawn_exports")
        extra_kwargs = {"binned": {"source": "deleted_at"}}

    def get_withdrawn_exports(self, item: Batch) -> int:
        """Count the exports that were withdrawn because they contained its files."""
        return lifecycle.count_withdrawn_exports(bin_item=item)


class DeletionSerializer(DocumentSelectionSerializer):
    scans = serializers.ListField(
        child=serializers.UUIDField(), required=False, max_length=MAX_ITEMS_PER_REQUEST
    )


@extend_schema_serializer(component_name="Restoring")
class RestoreItemsSerializer(serializers.Serializer[None]):
    items = serializers.ListField(child=serializers.UUIDField(), max_length=MAX_ITEMS_PER_REQUEST)


@extend_schema_serializer(component_name="ListedItem")
class TrashItemReferenceSerializer(serializers.Serializer[None]):
    id = serializers.UUIDField()
    binned = serializers.DateTimeField()


@extend_schema_serializer(component_name="Emptying")
class EmptyTrashSerializer(serializers.Serializer[None]):
    items = TrashItemReferenceSerializer(
        many=True,
        required=False,
        help_text="Items as `bin/` listed them. Without a body, every item is removed.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        """Map ids to timestamps. Reject a body without `items`, which would remove everything."""
        if self.initial_data and "items" not in attrs:
            raise serializers.ValidationError({"items": "Required unless the body is empty."})
        if "items" not in attrs:
            return {}
        return {"listed_items": {item["id"]: item["binned"] for item in attrs["items"]}}


class PurgeQuerySerializer(serializers.Serializer[None]):
    binned = serializers.DateTimeField(
        required=False, help_text="As listed. If it was deleted again since, the answer is 409."
    )


class TrashViewSet(CollectionScopedViewSet[Batch]):
    """What has been deleted from the collection, and can be brought back."""

    serializer_class = TrashItemSerializer
    read_role = Role.ARCHIVIST
    action_roles = {"empty_trash": Role.ADMINISTRATOR}

    def get_queryset(self) -> QuerySet[Batch]:
        return trash.get_trash_items(self.collection)

    @extend_schema(
        request=DeletionSerializer,
        responses=TrashItemSerializer(many=True),
        description="Move documents with their files, or files by their ids, to the bin.",
    )
    @named_action("add", detail=False, methods=["post"], pagination_class=None)
    def move_to_trash(self, request: Request, **kwargs: Any) -> Response:
        """Move the listed scans, or the selected documents with their scans, to the trash."""
        body = self.validate_body(DeletionSerializer)
        if "scans" in body:
            scans = Scan.objects.filter(uuid__in=body["scans"])
            items = trash.trash_scans(collection=self.collection, scans=scans)
        else:
            documents = get_selected_documents(self.collection, body)
            items = trash.trash_documents(collection=self.collection, documents=documents)
        return Response(TrashItemSerializer(items, many=True).data)

    @extend_schema(
        request=RestoreItemsSerializer,
        responses={200: RestoreItemsSerializer},
        description="Bring items back. If one is no longer in the bin, nothing changes: 409.",
    )
    @named_action("restore", detail=False, methods=["post"])
    def restore_items(self, request: Request, **kwargs: Any) -> Response:
        """Restore the listed items, or none if one is no longer in the trash."""
        item_ids = self.validate_body(RestoreItemsSerializer)["items"]
        batches = trash.restore_items(collection=self.collection, item_ids=item_ids)
        return Response({"items": [batch.uuid for batch in batches]})

    @extend_schema(
        request=EmptyTrashSerializer,
        responses={204: None},
        description="Remove the listed items for good, with the models that saw them.",
    )
    @named_action("empty", detail=False, methods=["post"])
    def empty_trash(self, request: Request, **kwargs: Any) -> Response:
        """Permanently delete the listed items and the models that were trained on them."""
        trash.empty_trash(collection=self.collection, **self.validate_body(EmptyTrashSerializer))
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema_serializer(component_name="BinnedCollection")
class DeletedCollectionSerializer(UuidSerializer[Collection]):
    class Meta:
        model = Collection
        fields = ("id", "name", "binned")
        extra_kwargs = {"binned": {"source": "deleted_at"}}


class DeletedCollectionViewSet(UuidViewSet[Collection]):
    """Deleted collections. For the installation's administrators."""

    serializer_class = DeletedCollectionSerializer
    permission_classes = (IsAdminUser,)

    def get_queryset(self) -> QuerySet[Collection]:
        return trash.get_trashed_collections()

    @extend_schema(parameters=[PurgeQuerySerializer], description="Remove it for good.")
    def destroy(self, request: Request, **kwargs: Any) -> Response:
        """Permanently delete the collection."""
        deleted_at = validate_input(PurgeQuerySerializer, request.query_params).get("binned")
        trash.purge_collection(collection=self.get_object(), deleted_at=deleted_at)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses={204: None}, description="Bring it back.")
    @named_action("restore", detail=True, methods=["post"])
    def restore_collection(self, request: Request, **kwargs: Any) -> Response:
        """Restore the deleted collection."""
        trash.restore_collection(collection=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)
