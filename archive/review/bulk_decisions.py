"""Turns a selection of documents, or a submitted contact sheet, into one bulk action."""

from collections.abc import Mapping
from uuid import UUID, uuid4

from django.db import transaction
from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.models import Collection, Document, DocumentType, User
from archive.models.documents import DocumentQuerySet
from archive.review import contact_sheets, decisions
from archive.review.decisions import BulkResult, TypeChoice


def get_type_by_uuid(*, collection: Collection, uuid: UUID) -> DocumentType:
    """Return the type of `collection` that has `uuid`, or raise `InvalidRequestError`."""
    doc_type = collection.types.filter(uuid=uuid).first()
    if not doc_type:
        raise InvalidRequestError(_("This collection has no such type."))
    return doc_type


def confirm_as_type(
    *,
    collection: Collection,
    documents: DocumentQuerySet,
    doc_type: DocumentType,
    by: User,
    action: UUID | None = None,
) -> BulkResult:
    """Confirm `documents` as `doc_type`, replacing their current decisions.

    Documents that are in an open audit's sample, or already have that type, are skipped.
    """
    changed_documents = documents.outside_open_samples().exclude(confirmed_type=doc_type)
    choices = {
        document_id: TypeChoice(doc_type, decision_id)
        for document_id, decision_id in changed_documents.values_list("pk", "decision")
    }
    return decisions.confirm_types(collection=collection, choices=choices, by=by, action=action)


def confirm_as_predicted(
    *, collection: Collection, documents: DocumentQuerySet, by: User, action: UUID | None = None
) -> BulkResult:
    """Confirm each unconfirmed one of `documents` as its predicted type.

    Documents that are in an open audit's sample, or have an image-only prediction, are skipped.
    """
    types_by_id = collection.types.in_bulk()
    candidates = documents.outside_open_samples().unconfirmed().filter(is_processed=True)
    rows = candidates.exclude(prediction=None).values_list("pk", "prediction__doc_type")
    choices = {document_id: TypeChoice(types_by_id[type_id]) for document_id, type_id in rows}
    return decisions.confirm_types(collection=collection, choices=choices, by=by, action=action)


@transaction.atomic
def submit_contact_sheet(
    *,
    collection: Collection,
    confirmations: Mapping[UUID, UUID],
    rejections: Mapping[UUID, UUID],
    by: User,
    action: UUID | None = None,
) -> BulkResult:
    """Record `confirmations` and `rejections` as one action. Existing decisions are kept.

    Both map a document's UUID to a type's UUID.
    """
    action = action or uuid4()
    confirmed_types = _resolve_uuids(collection, confirmations)
    rejected_types = _resolve_uuids(collection, rejections)
    contact_sheets.reject_types(collection=collection, rejected_types=rejected_types, action=action)
    choices = {
        document_id: TypeChoice(doc_type) for document_id, doc_type in confirmed_types.items()
    }
    return decisions.confirm_types(collection=collection, choices=choices, by=by, action=action)


def _resolve_uuids(
    collection: Collection, type_uuids: Mapping[UUID, UUID]
) -> dict[int, DocumentType]:
    """Convert {document UUID: type UUID} to {document id: type}, without unknown documents."""
    types_by_uuid = {
        uuid: get_type_by_uuid(collection=collection, uuid=uuid)
        for uuid in set(type_uuids.values())
    }
    documents = Document.all_objects.filter(collection=collection, uuid__in=type_uuids)
    return {
        document_id: types_by_uuid[type_uuids[document_uuid]]
        for document_id, document_uuid in documents.values_list("pk", "uuid")
    }
