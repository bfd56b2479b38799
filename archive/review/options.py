"""Decides which options a reviewer is offered for a document."""

from collections.abc import Mapping

from archive.documents import boundaries
from archive.models import Batch, Document, DocumentType

MAX_SUGGESTIONS = 3


def rank_suggestions(
    *, document: Document, types_by_uuid: Mapping[str, DocumentType]
) -> list[tuple[DocumentType, float]]:
    """Return the most probable of `types_by_uuid` with their probabilities, in descending order.

    A type that a reviewer rejected is omitted. A document in an open audit sample gets no
    suggestions, because they would bias the auditor.
    """
    if not document.suggestion or document.awaits_auditor:
        return []
    scores = document.suggestion.scores
    suggestions = [
        (doc_type, scores[type_uuid])
        for type_uuid, doc_type in types_by_uuid.items()
        if type_uuid in scores and doc_type.pk != document.rejected_type_id
    ]
    suggestions.sort(key=lambda suggestion: suggestion[1], reverse=True)
    return suggestions[:MAX_SUGGESTIONS]


def can_join_previous(*, document: Document) -> bool:
    """Return whether `document` may be a fragment, and has a predecessor in its directory."""
    may_be_fragment = document.batch.split != Batch.Split.FILES or document.first_page > 1
    return may_be_fragment and boundaries.find_previous_document(document) is not None
