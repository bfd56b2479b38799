"""Endpoints for clusters of similar documents, which the API calls groups."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from archive.api.base import CollectionScopedViewSet
from archive.classification import clusters
from archive.models import Document


@extend_schema_serializer(component_name="Group")
class ClusterSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    documents = serializers.ListField(child=serializers.UUIDField())


class ClusterViewSet(CollectionScopedViewSet[Document]):
    """Groups of unconfirmed documents that look alike."""

    serializer_class = ClusterSerializer
    lookup_field = "cluster"
    lookup_url_kwarg = "number"
    lookup_value_regex = "[0-9]{1,6}"

    def get_queryset(self) -> QuerySet[Document]:
        return self.collection.documents.none()

    def list(self, request: Request, **kwargs: Any) -> Response:
        numbers: Any = self.paginate_queryset(clusters.list_cluster_numbers(self.collection))
        return self.get_paginated_response([self._serialize_cluster(number) for number in numbers])

    def retrieve(self, request: Request, number: str = "", **kwargs: Any) -> Response:
        return Response(self._serialize_cluster(int(number)))

    @extend_schema(
        request=None, responses={202: None}, description="Group the unconfirmed documents again."
    )
    def create(self, request: Request, **kwargs: Any) -> Response:
        """Queue a job that clusters the unconfirmed documents again."""
        clusters.request_clustering(collection=self.collection)
        return Response(status=status.HTTP_202_ACCEPTED)

    def _serialize_cluster(self, number: int) -> dict[str, Any]:
        """Return the cluster's number and its documents' UUIDs, in the order of their rank."""
        documents = clusters.get_cluster_documents(self.collection, number)
        return {"number": number, "documents": list(documents.values_list("uuid", flat=True))}
