"""Endpoints that train, activate, import and download model versions."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from archive.api.base import (
    BINARY_RESPONSE,
    CollectionScopedViewSet,
    FileSerializer,
    UuidSerializer,
    named_action,
)
from archive.classification import model_files, versions
from archive.classification.training_permissions import request_training_with_role
from archive.models import ModelVersion
from archive.models.accounts import Role
from archive.search import visibility


class VersionSerializer(UuidSerializer[ModelVersion]):
    in_use = serializers.BooleanField(source="is_in_use")
    threshold = serializers.FloatField(allow_null=True)

    class Meta:
        model = ModelVersion
        extra_kwargs = {"problem": {"source": "error_message"}}
        fields = (
            "id",
            "number",
            "recipe",
            "options",
            "state",
            "step",
            "estimate",
            "seconds_left",
            "automatic",
            "threshold",
            "problem",
            "in_use",
            "curves",
            "types",
            "report",
            "comparison",
        )


class TrainingSerializer(serializers.Serializer[None]):
    recipe = serializers.CharField(required=False, max_length=500)
    options = serializers.JSONField(required=False)
    ask_first = serializers.BooleanField(source="requires_confirmation", default=False)
    use_anyway = serializers.BooleanField(source="force_activation", default=False)

    def validate_options(self, options: object) -> object:
        """Reject JSON values other than an object."""
        if not isinstance(options, dict):
            raise serializers.ValidationError("This must be a JSON object.")
        return options


class VersionViewSet(CollectionScopedViewSet[ModelVersion]):
    """Model versions, with their progress and scores."""

    serializer_class = VersionSerializer
    action_roles = {
        "create": Role.REVIEWER,
        "cancel_training": Role.REVIEWER,
        "download_model": Role.ADMINISTRATOR,
        "import_model": Role.ADMINISTRATOR,
    }

    def get_queryset(self) -> QuerySet[ModelVersion]:
        visibility.require_full_visibility(self.collection)
        return self.collection.versions.all()

    @extend_schema(request=TrainingSerializer)
    def create(self, request: Request, **kwargs: Any) -> Response:
        """Start training."""
        body = self.validate_body(TrainingSerializer)
        version = request_training_with_role(collection=self.collection, role=self.role, **body)
        return self.build_created_response(version)

    @extend_schema(request=None)
    @named_action("start", detail=True, methods=["post"])
    def confirm_training(self, request: Request, **kwargs: Any) -> Response:
        """Start a long training that is in the state `asking`."""
        versions.confirm_training(version=self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None)
    @named_action("cancel", detail=True, methods=["post"])
    def cancel_training(self, request: Request, **kwargs: Any) -> Response:
        """Stop a training. A reviewer may stop a retraining, unless a network is running."""
        versions.cancel_training(version=self.get_object(), role=self.role)
        return self.retrieve(request)

    @extend_schema(request=None, description="Put a finished version in use.")
    @named_action("use", detail=True, methods=["post"])
    def activate_version(self, request: Request, **kwargs: Any) -> Response:
        """Make a finished version the collection's active one."""
        versions.activate_version(version=self.get_object())
        return self.retrieve(request)

    @extend_schema(
        responses=BINARY_RESPONSE, description="The model as one file. For administrators."
    )
    @named_action("file", detail=True)
    def download_model(self, request: Request, **kwargs: Any) -> HttpResponse:
        """Return the version as a model file."""
        return model_files.download_model(self.get_object())

    @extend_schema(
        request=FileSerializer, description="Put such a file in use. For administrators."
    )
    @named_action("bring", detail=False, methods=["post"], url_path="import")
    def import_model(self, request: Request, **kwargs: Any) -> Response:
        """Create a version from an uploaded model file, and queue its activation."""
        file = self.validate_body(FileSerializer)["file"]
        return self.build_created_response(
            model_files.import_model(collection=self.collection, file=file)
        )
