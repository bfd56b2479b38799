"""Endpoints that manage a collection's document types."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from archive.api.base import CollectionScopedViewSet, UuidSerializer, named_action
from archive.models import DocumentType
from archive.review import types


class TypeSerializer(UuidSerializer[DocumentType]):
    merged_into = serializers.UUIDField(source="merged_into.uuid", read_only=True, allow_null=True)

    class Meta:
        model = DocumentType
        fields = ("id", "name", "description", "retired", "merged_into")
        read_only_fields = ("retired",)


@extend_schema_serializer(component_name="PostedType")
class CreatedTypeSerializer(TypeSerializer):
    new = serializers.BooleanField(read_only=True, help_text="False if the name existed.")

    class Meta(TypeSerializer.Meta):
        fields = (*TypeSerializer.Meta.fields, "new")  # type: ignore[assignment]


class MergeSerializer(serializers.Serializer[None]):
    into = serializers.UUIDField()


class TypeViewSet(CollectionScopedViewSet[DocumentType]):
    """Document types."""

    serializer_class = TypeSerializer

    def get_queryset(self) -> QuerySet[DocumentType]:
        return types.list_types(self.collection).select_related("merged_into")

    @extend_schema(
        responses={201: CreatedTypeSerializer},
        description="Add a type, or get the one of that name, unchanged.",
    )
    def create(self, request: Request, **kwargs: Any) -> Response:
        """Create a type, or return the existing one with that name unchanged."""
        doc_type, is_new = types.get_or_create_type(
            collection=self.collection, **self.validate_body()
        )
        return self.build_created_response(doc_type, new=is_new)

    def partial_update(self, request: Request, **kwargs: Any) -> Response:
        """Rename or describe a type."""
        types.edit_type(doc_type=self.get_object(), **self.validate_body(partial=True))
        return self.retrieve(request)

    def destroy(self, request: Request, **kwargs: Any) -> Response:
        """Delete a type that no document has."""
        types.delete_type(doc_type=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=MergeSerializer, description="Count its documents as another type's.")
    @named_action("merge", detail=True, methods=["post"])
    def merge_type(self, request: Request, **kwargs: Any) -> Response:
        """Merge the type into the type `into`, which takes over its documents."""
        target_uuid = self.validate_body(MergeSerializer)["into"]
        target = generics.get_object_or_404(self.get_queryset(), uuid=target_uuid)
        types.merge_type(doc_type=self.get_object(), into=target)
        return self.retrieve(request)

    @extend_schema(request=None, description="Stop offering and suggesting it.")
    @named_action("retire", detail=True, methods=["post"])
    def retire_type(self, request: Request, **kwargs: Any) -> Response:
        """Exclude the type from review choices and predictions."""
        types.retire_type(doc_type=self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None, description="Take back a merge or a retirement.")
    @named_action("restore", detail=True, methods=["post"])
    def restore_type(self, request: Request, **kwargs: Any) -> Response:
        """Undo the type's merge or retirement."""
        types.restore_type(doc_type=self.get_object())
        return self.retrieve(request)
