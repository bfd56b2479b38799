"""Endpoints that start, finish, enlarge and withdraw audits."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from archive.api.base import CollectionScopedViewSet, UuidSerializer, named_action
from archive.models import Audit
from archive.models.accounts import Role
from archive.review import audits
from archive.search import visibility


class AuditSerializer(UuidSerializer[Audit]):
    batch = serializers.UUIDField(source="batch.uuid")
    statement = serializers.CharField(read_only=True)
    to_check = serializers.SerializerMethodField("get_unanswered_uuids")

    class Meta:
        model = Audit
        read_only_fields = ("state", "tolerance", "population", "sample_size", "wrong", "bound")
        fields = ("id", "batch", *read_only_fields, "statement", "to_check")
        extra_kwargs = {
            "wrong": {"source": "error_count"},
            "bound": {"source": "error_upper_bound"},
        }

    def get_unanswered_uuids(self, audit: Audit) -> list[str]:
        summaries = audits.get_unanswered_documents(audit).summaries
        return [str(uuid) for uuid in summaries.values_list("document__uuid", flat=True)]


class AuditViewSet(CollectionScopedViewSet[Audit]):
    """Random samples that measure the error of auto-accepting."""

    serializer_class = AuditSerializer
    action_roles = {"finish_audit": Role.REVIEWER}

    def get_queryset(self) -> QuerySet[Audit]:
        visibility.require_full_visibility(self.collection)
        return Audit.objects.filter(batch__collection=self.collection).select_related("batch")

    @extend_schema(description="Fix a batch's auto-accepted documents, and draw the sample.")
    def create(self, request: Request, **kwargs: Any) -> Response:
        """Start an audit of a batch's auto-accepted documents, and draw its sample."""
        batch_uuid = self.validate_body()["batch"]["uuid"]
        batch = generics.get_object_or_404(self.collection.batches, uuid=batch_uuid)
        return self.build_created_response(audits.start_audit(batch=batch))

    @extend_schema(
        request=None,
        description="Give the result, once every document of the sample has an answer.",
    )
    @named_action("finish", detail=True, methods=["post"])
    def finish_audit(self, request: Request, **kwargs: Any) -> Response:
        """Compute the audit's result. Every sampled document must have an answer."""
        audits.finish_audit(audit=self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None)
    @named_action("enlarge", detail=True, methods=["post"])
    def enlarge_audit(self, request: Request, **kwargs: Any) -> Response:
        """Draw a larger sample, where the first was too small to tell."""
        audits.enlarge_audit(audit=self.get_object())
        return self.retrieve(request)

    @extend_schema(request=None)
    @named_action("withdraw", detail=True, methods=["post"])
    def withdraw_audit(self, request: Request, **kwargs: Any) -> Response:
        """Send the audited documents back to review."""
        audits.withdraw_audit(audit=self.get_object())
        return self.retrieve(request)
