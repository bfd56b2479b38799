"""Predictions for blank pages."""

from archive.review import types
from archive.search.document_sets import DocumentSet


def test_blank_page_gets_blank_type_and_last_rank(trained_collection, add_document, train_model):
    blank = add_document("blank.png", text=False, blank=True)
    assert len(train_model().types) == 3
    *_, last = DocumentSet.for_collection(trained_collection).in_review_queue()[:]
    assert (last, last.doc_type.name, last.status) == (blank, "Blank page", "suggested")

    # A merge that is undone must not make the blank type an ordinary one.
    types.merge_type(
        doc_type=last.doc_type, into=trained_collection.types.get(normalized_name="letter")
    )
    types.restore_type(doc_type=last.doc_type)
    train_model()
    assert trained_collection.documents.get(pk=blank.pk).doc_type.name == "Blank page"
    assert len(train_model().types) == 3
