"""Contact sheets: the documents that are predicted as one type, the most confident first."""

from collections.abc import Mapping
from uuid import UUID

from django.db import transaction

from archive.models import Batch, Collection, Document, DocumentType, Prediction
from archive.models.locks import lock_collection
from archive.review import audits
from archive.search.counts import count_confirmed_by_type
from archive.search.document_sets import DocumentSet

SIZE = 50
# Additive smoothing of a type's confirmed count, which may be zero.
CONFIRMED_PSEUDOCOUNT = 10


def get_pending_documents(collection: Collection, batch: Batch | None = None) -> DocumentSet:
    """Return the documents that await review and have a prediction that nobody has rejected."""
    return DocumentSet.for_collection(collection, batch).filter(on_sheet=True)


def rank_pending_types(collection: Collection, documents: DocumentSet) -> list[tuple[int, int]]:
    """Return (type id, document count) for each predicted type, in the order to review them.

    The priority is the summed confidence of the pending `documents` over the confirmed count.
    Consecutive sheets of one type would bias the model towards that type.
    """
    confirmed_counts = count_confirmed_by_type(collection)
    totals = {type_id: sums for (type_id,), sums in documents.sum_by("doc_type").items()}
    priorities = {
        type_id: sums["confidence"] / (confirmed_counts[type_id] + CONFIRMED_PSEUDOCOUNT)
        for type_id, sums in totals.items()
    }
    ranked_ids = sorted(totals, key=lambda type_id: (-priorities[type_id], type_id))
    return [(type_id, totals[type_id]["documents"]) for type_id in ranked_ids]


def order_by_confidence(documents: DocumentSet, doc_type: DocumentType) -> DocumentSet:
    """Return those of `documents` that have `doc_type`, by descending confidence."""
    return documents.filter(doc_type=doc_type).order_by("-confidence", "pk")


@transaction.atomic
def reject_types(
    *, collection: Collection, rejected_types: Mapping[int, DocumentType], action: UUID
) -> None:
    """Record, by document id, a type that the document does not have.

    The document is then never auto-accepted as that type, and an existing acceptance is revoked.
    """
    lock_collection(collection)
    for doc_type in set(rejected_types.values()):
        ids = [pk for pk, rejected_type in rejected_types.items() if rejected_type == doc_type]
        Document.objects.filter(pk__in=ids).update(rejected_type=doc_type, rejection_action=action)
        audits.revoke_acceptances(
            Prediction.objects.filter(document__in=ids, doc_type=doc_type, accepted=True)
        )
