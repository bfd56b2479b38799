"""The request fields that select documents for a bulk action."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from archive.models import Collection
from archive.models.documents import DocumentQuerySet
from archive.search.filters import Filters
from archive.search.selection import select_documents

MAX_SELECTED_DOCUMENTS = 200_000


class DocumentSelectionSerializer(serializers.Serializer[None]):
    documents = serializers.ListField(
        child=serializers.UUIDField(), required=False, max_length=MAX_SELECTED_DOCUMENTS
    )
    filters = Filters(required=False, help_text="Instead of `documents`: all that these find.")


def get_selected_documents(collection: Collection, body: Mapping[str, Any]) -> DocumentQuerySet:
    """Return the documents that `body`, a validated `DocumentSelectionSerializer`, selects."""
    return select_documents(
        collection=collection, document_uuids=body.get("documents"), filters=body.get("filters")
    )
