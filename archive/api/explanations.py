"""Endpoints that request and return the explanation of a page's prediction."""

import base64
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from archive.api.base import CollectionScopedViewSet, UuidSerializer
from archive.classification.explanations import request_explanation
from archive.errors import InvalidRequestError
from archive.models import Explanation
from archive.models.accounts import Role


class ExplanationSerializer(UuidSerializer[Explanation]):
    type = serializers.CharField(source="doc_type.name")
    overlay = serializers.SerializerMethodField()

    class Meta:
        model = Explanation
        fields = ("id", "type", "done", "problem", "words", "overlay")
        extra_kwargs = {"problem": {"source": "error_message"}}

    def get_overlay(self, explanation: Explanation) -> str | None:
        encoded_png = base64.b64encode(explanation.overlay).decode()
        return f"data:image/png;base64,{encoded_png}" if encoded_png else None


@extend_schema_serializer(component_name="Question")
class ExplanationRequestBodySerializer(serializers.Serializer[None]):
    document = serializers.UUIDField()
    page = serializers.IntegerField(default=1, min_value=1, max_value=10**6)
    type = serializers.UUIDField(required=False)


class ExplanationViewSet(CollectionScopedViewSet[Explanation]):
    """The places and words that spoke for a type."""

    serializer_class = ExplanationSerializer
    write_role = Role.REVIEWER

    def get_queryset(self) -> QuerySet[Explanation]:
        explanations = Explanation.objects.filter(version__collection=self.collection)
        if self.collection.hides_restricted:
            explanations = explanations.filter(page__document__restricted=False)
        return explanations.select_related("doc_type").order_by("pk")

    @extend_schema(
        request=ExplanationRequestBodySerializer,
        description="Ask why a page gets a type. Poll the answer until it is `done`.",
    )
    def create(self, request: Request, **kwargs: Any) -> Response:
        """Queue the explanation of a page's score for a type, by default the predicted one."""
        body = self.validate_body(ExplanationRequestBodySerializer)
        document = generics.get_object_or_404(self.collection.documents, uuid=body["document"])
        page = document.pages.all()[body["page"] - 1 :].first()
        if not page:
            raise InvalidRequestError("The document has no such page.")
        return self.build_created_response(
            request_explanation(page=page, type_id=str(body.get("type", "")))
        )
