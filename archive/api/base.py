"""Base classes and decorators that the API's resources share."""

from collections.abc import Mapping
from typing import Any, cast
from uuid import UUID

from django.db.models import Model
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response

from archive.accounts import permissions
from archive.models import Collection, User
from archive.models.accounts import Role

type SerializerClass = type[serializers.BaseSerializer[Any]]

BINARY_RESPONSE = {(200, "application/octet-stream"): OpenApiTypes.BINARY}


def named_action(public_name: str, *, url_path: str | None = None, **options: Any) -> Any:
    """Return DRF's `action` decorator, with `public_name` as the URL name and the default path."""
    return action(url_name=public_name, url_path=url_path or public_name, **options)


def validate_input(serializer_class: SerializerClass, data: Any, *, partial: bool = False) -> Any:
    """Return the validated form of `data`, or raise `ValidationError`, which gives status 400."""
    serializer = serializer_class(data=data, partial=partial)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


# Exposes a row's UUID as its `id`. Primary keys are never public.
class UuidSerializer[Row: Model](serializers.ModelSerializer[Row]):
    id = serializers.UUIDField(source="uuid", read_only=True)

    @property
    def all_instances(self) -> list[Row]:
        """Every row in the response, so that one query can compute a field for all of them."""
        instance: Any = self.root.instance
        return list(instance) if self.parent else [instance]


class FileSerializer(serializers.Serializer[None]):
    file = serializers.FileField()


class UuidViewSet[Row: Model](
    mixins.ListModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet[Row]
):
    """A resource that can be listed, and retrieved by UUID."""

    lookup_field = "uuid"

    @property
    def user(self) -> User:
        """The authenticated user."""
        return cast(User, self.request.user)

    def validate_body(
        self, serializer_class: SerializerClass | None = None, *, partial: bool = False
    ) -> Any:
        """Return the request body as validated by `serializer_class`, by default the viewset's."""
        serializer_class = serializer_class or self.get_serializer_class()
        return validate_input(serializer_class, self.request.data, partial=partial)

    def build_list_response(self, rows: Any, serializer_class: SerializerClass) -> Response:
        """Serialize the requested page of `rows`, which must support `len` and slicing."""
        page = self.paginate_queryset(rows)
        serializer = serializer_class(page, many=True, context=self.get_serializer_context())
        return self.get_paginated_response(serializer.data)

    def build_created_response(self, row: Row, **extra_fields: object) -> Response:
        """Serialize `row`, add `extra_fields`, and respond with status 201."""
        return Response({**self.get_serializer(row).data, **extra_fields}, status.HTTP_201_CREATED)


class RoleCheckedViewSet[Row: Model](UuidViewSet[Row]):
    """A resource that requires a role in the collection that the URL names."""

    collection = Collection(pk=0)
    """The request's collection once access is authorized; a placeholder for schema generation."""
    collection_url_kwarg = "collection"
    read_role = Role.READER
    write_role = Role.ARCHIVIST
    action_roles: Mapping[str, Role] = {}
    """Overrides of `read_role` and `write_role`, by the name of the viewset's method."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        """Authorize the request, and set `self.collection` and the user's `self.role`."""
        super().initial(request, *args, **kwargs)
        if self.collection_url_kwarg in kwargs:
            default_role = self.read_role if request.method in SAFE_METHODS else self.write_role
            required_role = self.action_roles.get(self.action or "", default_role)
            self.collection, self.role = permissions.authorize_collection_access(
                self.user, kwargs[self.collection_url_kwarg], required_role
            )


@extend_schema(parameters=[OpenApiParameter("collection", UUID, "path")])
class CollectionScopedViewSet[Row: Model](RoleCheckedViewSet[Row]):
    """A resource under /collections/ID/. Every query starts from that collection."""
