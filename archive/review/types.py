"""Edits, merges, retires, deletes and restores document types, without changing any decision."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.jobs import outbox
from archive.models import Collection, Document, DocumentType, Prediction, Scan, TypeTombstone
from archive.models.locks import lock_collection
from archive.names import clean_name, clean_text, normalize_name
from archive.review import audits

MAX_DESCRIPTION_LENGTH = 500
BLANK_TYPE_NAMES = ("blank page", "blank pages", "blank")


def list_types(collection: Collection) -> QuerySet[DocumentType]:
    """Return the types except deleted ones, unless an undo has given one to a document again."""
    is_confirmed = Exists(Document.objects.filter(confirmed_type=OuterRef("pk")))
    return collection.types.filter(Q(tombstone=None) | is_confirmed)


@transaction.atomic
def get_or_create_type(
    *, collection: Collection, name: str, description: str = ""
) -> tuple[DocumentType, bool]:
    """Return the type called `name`, and whether it was created. Never change an existing one."""
    lock_collection(collection)
    is_new = not collection.types.filter(normalized_name=normalize_name(name)).exists()
    doc_type = collections.ensure_type(collection=collection, name=name)
    if is_new:
        edit_type(doc_type=doc_type, description=description)
    return doc_type, is_new


@transaction.atomic
def edit_type(
    *, doc_type: DocumentType, name: str | None = None, description: str | None = None
) -> None:
    """Change `name` and `description`. One that is None keeps its stored value."""
    lock_collection(doc_type.collection)
    doc_type.refresh_from_db(fields=["name", "description"])
    name = clean_name(doc_type.name if name is None else name)
    description = clean_text(doc_type.description if description is None else description)
    if len(description) > MAX_DESCRIPTION_LENGTH:
        raise InvalidRequestError(
            _("A description can have {limit} characters at most.").format(
                limit=MAX_DESCRIPTION_LENGTH
            )
        )
    other_types = doc_type.collection.types.exclude(pk=doc_type.pk)
    if namesake := other_types.filter(normalized_name=normalize_name(name)).first():
        if namesake.merged_into_id != doc_type.pk:
            raise InvalidRequestError(
                _("There is a type “{name}” already. Merge the two instead.").format(name=namesake)
            )
        # The namesake is merged into this type, so its name already resolves to this type.
        other_types.filter(pk=namesake.pk).update(normalized_name=f"merged {namesake.uuid}")
    doc_type.name = name
    doc_type.normalized_name = normalize_name(name)
    doc_type.description = description
    doc_type.save(update_fields=["name", "normalized_name", "description"])
    outbox.enqueue_prediction(collection=doc_type.collection)


@transaction.atomic
def merge_type(*, doc_type: DocumentType, into: DocumentType) -> None:
    """Retire `doc_type`, and count its documents as the type `into`. `restore_type` reverts it."""
    collection = doc_type.collection
    lock_collection(collection)
    if into == doc_type or not collection.types.active().filter(pk=into.pk).exists():
        raise InvalidRequestError(_("Choose another type that is in use to merge into."))
    collection.types.filter(pk=doc_type.pk).update(merged_into=into, retired=True)
    Prediction.objects.filter(doc_type=doc_type).update(doc_type=into)
    apply_type_merges(collection)


@transaction.atomic
def retire_type(*, doc_type: DocumentType) -> None:
    """Stop offering and predicting `doc_type`. Its confirmed documents keep it."""
    lock_collection(doc_type.collection)
    doc_type.collection.types.filter(pk=doc_type.pk).update(retired=True)
    _invalidate_predictions(doc_type.collection)


@transaction.atomic
def delete_type(*, doc_type: DocumentType) -> None:
    """Hide an unused type and free its name. `restore_type` reverts that."""
    lock_collection(doc_type.collection)
    if usage := describe_usage(doc_type):
        raise InvalidRequestError(
            _("“{name}” cannot be deleted. {usage}").format(name=doc_type.name, usage=usage)
        )
    TypeTombstone.objects.get_or_create(doc_type=doc_type)
    DocumentType.objects.filter(pk=doc_type.pk).update(normalized_name=f"deleted {doc_type.uuid}")
    retire_type(doc_type=doc_type)


def describe_usage(doc_type: DocumentType) -> str:
    """Return why `doc_type` cannot be deleted, or an empty string if it is unused."""
    collection = doc_type.collection
    if (
        collection.documents.filter(confirmed_type=doc_type).exists()
        # This includes trashed documents, and those that a merge gave another type.
        or Document.objects.filter(decision__doc_type=doc_type).exists()
        or Prediction.objects.filter(doc_type=doc_type, accepted=True).exists()
        or Scan.objects.filter(label=doc_type, state=Scan.State.WAITING).exists()
    ):
        return _("Documents have this type, here or in the bin. Merge or retire it instead.")
    if merged_type := list_types(collection).filter(merged_into=doc_type).first():
        return _("“{name}” is merged into it. Bring that back first.").format(name=merged_type)
    if collection.blank_type_id == doc_type.pk:
        return _("Blank pages get this type. Retire it instead.")
    return ""


@transaction.atomic
def restore_type(*, doc_type: DocumentType) -> None:
    """Revert the merge, retirement or deletion of `doc_type`, unless its name is now taken."""
    collection = doc_type.collection
    lock_collection(collection)
    doc_type.refresh_from_db()
    if doc_type.normalized_name != normalize_name(doc_type.name):
        doc_type.normalized_name = normalize_name(doc_type.name)
        if collection.types.filter(normalized_name=doc_type.normalized_name).exists():
            raise InvalidRequestError(
                _("Another type is now called “{doc_type}”. Rename that one first.").format(
                    doc_type=doc_type
                )
            )
        doc_type.save(update_fields=["normalized_name"])
    if doc_type.merged_into:
        # A version that learned the two as one would accept this type's documents as the other.
        audits.revoke_acceptances(Prediction.objects.filter(doc_type=doc_type.current))
        for version in collection.versions.only("types", "collection"):
            if str(doc_type.uuid) not in version.types:
                collection.versions.filter(pk=version.pk).update(thresholds=[])
    collection.types.filter(pk=doc_type.pk).update(merged_into=None, retired=False)
    TypeTombstone.objects.filter(doc_type=doc_type).delete()
    apply_type_merges(collection)


def get_or_create_blank_type(collection: Collection) -> DocumentType:
    """Return the type for blank pages, adopting or creating one when it is first needed."""
    if not collection.blank_type:
        existing = collection.types.filter(
            normalized_name__in=BLANK_TYPE_NAMES, merged_into=None
        ).first()
        collection.blank_type = existing or collections.ensure_type(
            collection=collection, name="Blank page"
        )
        collection.save(update_fields=["blank_type"])
    return collection.blank_type


def apply_type_merges(collection: Collection) -> None:
    """Recompute each `confirmed_type` from its decision and the merges, and predict again."""
    for type_uuid, current_type in collection.get_current_types().items():
        documents = collection.documents.filter(decision__doc_type__uuid=type_uuid)
        documents.exclude(confirmed_type=current_type).update(confirmed_type=current_type)
    _invalidate_predictions(collection)


def _invalidate_predictions(collection: Collection) -> None:
    """Delete the predictions of retired types, mark the rest stale, and enqueue prediction."""
    predictions = Prediction.objects.filter(document__collection=collection)
    audits.revoke_acceptances(predictions.filter(doc_type__retired=True))
    predictions.filter(doc_type__retired=True).delete()
    predictions.update(stale=True)
    outbox.enqueue_prediction(collection=collection)
