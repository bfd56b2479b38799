"""Labels documents of a cluster by a type name, which may create the type."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.models import Collection, DocumentType, User
from archive.names import clean_name
from archive.review import decisions, types


class ClusterLabeling(NamedTuple):
    """The decisions made by `label_documents`, and the type that they confirm."""

    result: decisions.BulkResult
    doc_type: DocumentType
    is_new_type: bool


@transaction.atomic
def label_documents(
    *, collection: Collection, document_ids: Sequence[UUID], type_name: str, by: User
) -> ClusterLabeling:
    """Confirm the unconfirmed ones of `document_ids` as `type_name`, adding the type if needed."""
    documents = collection.documents.unconfirmed().filter(uuid__in=document_ids)
    if not documents.exists():
        raise InvalidRequestError(_("Tick at least one document."))
    existing_types = list(collection.types.active())
    [doc_type] = collections.add_types(collection=collection, names=[clean_name(type_name)])
    choices = dict.fromkeys(documents.values_list("pk", flat=True), decisions.TypeChoice(doc_type))
    result = decisions.confirm_types(collection=collection, choices=choices, by=by)
    return ClusterLabeling(result, doc_type, is_new_type=doc_type not in existing_types)


def retire_unused_type(*, collection: Collection, type_id: UUID) -> None:
    """Retire the type that an undone labeling created, unless a document is confirmed as it.

    The model would otherwise go on suggesting a misspelled name.
    """
    doc_type = collection.types.filter(uuid=type_id).first()
    if doc_type and not collection.documents.filter(confirmed_type=doc_type).exists():
        types.retire_type(doc_type=doc_type)
