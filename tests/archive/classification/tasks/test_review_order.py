"""The inputs and the stored result of active learning."""

from archive.classification.tasks import review_order
from archive.models import Prediction


def test_rank_review_queue_uses_latest_non_blank_labels(
    collection, add_document, add_documents, confirm_documents, monkeypatch
):
    *labeled, unlabeled = add_documents(4)
    confirm_documents(reversed(labeled))
    add_document("blank.png", text=False, blank=True, confirmed=True)
    Prediction.objects.create(
        document=unlabeled,
        version=collection.versions.create(number=1),
        doc_type=collection.types.first(),
        confidence=0.5,
        margin=0.1,
        scores={},
    )
    labeled_texts = []

    def select_first_row(margins, load_documents, seed, labeled_documents):
        labeled_texts.extend(document.text for document in labeled_documents)
        return [0]

    monkeypatch.setattr(review_order, "MAX_LABELED_DOCUMENTS", 2)
    monkeypatch.setattr(review_order, "select_queries", select_first_row)
    review_order.rank_review_queue(collection, seed=0)
    assert labeled_texts == [document.pages.get().content.text for document in labeled[:2]]
    assert Prediction.objects.get().rank == -1
