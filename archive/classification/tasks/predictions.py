"""Converts a model's results to `Prediction` rows, and decides which are auto-accepted."""

from collections import Counter

from django.db.models import QuerySet

from archive.models import Document, DocumentType, ModelVersion, Prediction
from archive.review import types
lazy from classifier.model import Result

SCORE_DECIMALS = 4
BLANK_CONFIDENCE = 0.99
# Greater than any margin: a label on a blank page is uninformative, so those are reviewed last.
BLANK_RANK = 2
# Moves outliers towards the front of the review queue.
OUTLIER_MARGIN_DIVISOR = 4
UPSERT_FIELDS = [
    "version",
    "doc_type",
    "confidence",
    "margin",
    "rank",
    "scores",
    "is_outlier",
    "accepted",
    "threshold",
    "stale",
]


def lock_available_documents(documents: QuerySet[Document]) -> QuerySet[Document]:
    """Lock `documents` with `SKIP LOCKED`, omitting those that another transaction holds.

    Writing a prediction locks its document, and waiting for a reviewer's lock could deadlock.
    """
    return documents.select_for_update(no_key=True, skip_locked=True, of=["self"])


def sum_scores_by_current_type(
    scores: dict[str, float], current_types: dict[str, DocumentType]
) -> Counter[str]:
    """Add up the `scores` of types that were merged since training, and drop retired types.

    All keys are type UUIDs. `current_types` is the result of `Collection.get_current_types`.
    """
    totals: Counter[str] = Counter()
    for type_uuid, score in scores.items():
        doc_type = current_types[type_uuid]
        if not doc_type.retired:
            totals[doc_type.uuid_text] += score  # type: ignore[assignment]
    return totals


def store_predictions(version: ModelVersion, results: list[tuple[Document, Result]]) -> int:
    """Upsert a prediction for each document, and return how many were stored.

    The caller must hold the locks of the collection and the documents.
    """
    collection = version.collection
    if any(document.blank for document, _ in results):
        types.get_or_create_blank_type(collection)
    current_types = collection.get_current_types()
    auto_accept_batch_ids = set(
        collection.batches.filter(auto_accept_enabled=True).values_list("pk", flat=True)
    )
    predictions = []
    for document, result in results:
        auto_accept_enabled = document.batch_id in auto_accept_batch_ids
        prediction = _build_prediction(
            version, document, result, current_types, auto_accept_enabled
        )
        if prediction:
            predictions.append(prediction)
    Prediction.objects.bulk_create(
        predictions, update_conflicts=True, unique_fields=["document"], update_fields=UPSERT_FIELDS
    )
    return len(predictions)


def _build_prediction(
    version: ModelVersion,
    document: Document,
    result: Result,
    current_types: dict[str, DocumentType],
    auto_accept_enabled: bool,
) -> Prediction | None:
    """Return an unsaved prediction, or `None` if all of the model's types are retired."""
    blank_type = version.collection.blank_type
    is_blank = False
    raw_scores = result.scores
    if document.blank and blank_type and not current_types[str(blank_type.uuid)].retired:
        is_blank = True
        raw_scores = {str(blank_type.uuid): BLANK_CONFIDENCE}
    scores = sum_scores_by_current_type(raw_scores, current_types)
    if not scores:
        return None

    (type_uuid, confidence), *runners_up = scores.most_common(2)
    doc_type = current_types[type_uuid]
    margin: float = confidence - (runners_up[0][1] if runners_up else 0)
    is_outlier = result.is_outlier and not is_blank
    if is_outlier:
        margin /= OUTLIER_MARGIN_DIVISOR
    threshold = version.threshold
    is_accepted = (
        auto_accept_enabled
        and threshold is not None
        and confidence >= threshold
        and document.is_processed
        and not (is_outlier or is_blank or _is_flagged_or_rejected(document, doc_type))
    )
    return Prediction(
        document_id=document.pk,
        version_id=version.pk,
        doc_type_id=doc_type.pk,
        confidence=min(1, confidence),
        margin=margin,
        rank=BLANK_RANK if is_blank else margin,
        scores={key: round(score, SCORE_DECIMALS) for key, score in scores.items()},
        is_outlier=is_outlier,
        accepted=is_accepted,
        threshold=threshold,
    )


def _is_flagged_or_rejected(document: Document, doc_type: DocumentType) -> bool:
    return bool(document.flagged_by_id) or document.rejected_type_id == doc_type.pk
