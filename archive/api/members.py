"""Endpoints that manage a collection's members and their roles."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiResponse, extend_schema, extend_schema_serializer
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from archive.accounts import permissions
from archive.api.base import CollectionScopedViewSet
from archive.models import Membership
from archive.models.accounts import Role


@extend_schema_serializer(component_name="MemberRights")
class MemberPermissionsSerializer(serializers.Serializer[Membership]):
    role = serializers.ChoiceField(
        Role.choices, help_text="1 reads, 2 reviews, 3 is an archivist and 4 an administrator."
    )
    may_see_restricted = serializers.BooleanField(
        required=False, help_text="For a read-only member. Every higher role sees them."
    )


@extend_schema_serializer(component_name="Member")
class MemberSerializer(MemberPermissionsSerializer):
    username = serializers.CharField(source="user.username", max_length=150)
    password_link = serializers.CharField(read_only=True, help_text="For an account that is new.")


class MemberViewSet(CollectionScopedViewSet[Membership]):
    """The collection's members. For its administrators."""

    serializer_class = MemberSerializer
    lookup_field = "user__username"
    lookup_url_kwarg = "username"
    lookup_value_regex = r"[\w.@+-]+"
    read_role = Role.ADMINISTRATOR
    write_role = Role.ADMINISTRATOR

    def get_queryset(self) -> QuerySet[Membership]:
        return self.collection.members.select_related("user")

    @extend_schema(
        responses={
            201: MemberSerializer,
            409: OpenApiResponse(description="The member exists with another role."),
        }
    )
    def create(self, request: Request, **kwargs: Any) -> Response:
        """Add a member. An existing member is never changed: PATCH does that."""
        body = self.validate_body()
        membership, password_path = permissions.add_member(
            collection=self.collection,
            username=body["user"]["username"],
            role=body["role"],
            by=self.user,
            may_see_restricted=body.get("may_see_restricted", False),
        )
        password_link = request.build_absolute_uri(password_path) if password_path else ""
        return self.build_created_response(membership, password_link=password_link)

    @extend_schema(request=MemberPermissionsSerializer)
    def partial_update(self, request: Request, **kwargs: Any) -> Response:
        """Change a member's role, or whether a read-only member sees restricted documents."""
        changes = self.validate_body(MemberPermissionsSerializer, partial=True)
        permissions.update_member(membership=self.get_object(), by=self.user, **changes)
        return self.retrieve(request)

    def destroy(self, request: Request, **kwargs: Any) -> Response:
        """Remove a member. Their decisions stay."""
        permissions.remove_member(membership=self.get_object(), by=self.user)
        return Response(status=status.HTTP_204_NO_CONTENT)
