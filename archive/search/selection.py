"""Resolves the documents that a bulk request selects, by UUID or by filters."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.models import Collection
from archive.models.documents import DocumentQuerySet
from archive.search.filters import DocumentQuery


def select_documents(
    *,
    collection: Collection,
    document_uuids: Sequence[UUID] | None,
    filters: Mapping[str, Any] | None,
) -> DocumentQuerySet:
    """Return the documents that have one of `document_uuids`, or those that match `filters`.

    Exactly one of the two must be None. Empty `filters` match every document.
    """
    if (document_uuids is None) == (filters is None):
        raise InvalidRequestError(_("Give either `documents` or `filters`."))
    if filters is not None:
        return DocumentQuery(collection, filters).documents
    return collection.documents.filter(uuid__in=document_uuids or ())
