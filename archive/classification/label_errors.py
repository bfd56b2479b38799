"""Lists the decisions that the active version's out-of-fold predictions contradict."""

from typing import NamedTuple

from archive.models import Collection, Decision, Document, DocumentType


class SuspectedLabelError(NamedTuple):
    """A confirmed document, and another type that the model predicts with `probability`."""

    document: Document
    predicted_type: DocumentType
    probability: float


def find_label_errors(collection: Collection) -> list[SuspectedLabelError]:
    """Return the suspected label errors, the most probable first.

    Decisions that were superseded or checked again are omitted, as are documents in an open audit.
    """
    rows = collection.active_version.label_errors if collection.active_version else []
    unchecked = (
        collection.visible_documents.filter(decision__in=[row[0] for row in rows])
        .exclude(decision__route=Decision.Route.CHECK)
        .outside_open_samples()
    )
    documents_by_decision = {
        document.decision_id: document for document in unchecked.with_details()
    }
    current_types = collection.get_current_types()
    label_errors = []
    for decision_id, type_uuid, probability in rows:
        document = documents_by_decision.get(decision_id)
        # The predicted and the confirmed type may have been merged since the training.
        if document and current_types[type_uuid] != document.confirmed_type:
            label_errors.append(
                SuspectedLabelError(document, current_types[type_uuid], probability)
            )
    return label_errors
