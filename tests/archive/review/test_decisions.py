"""Recording and undoing decisions, and their effect on training and the review queue."""

import pytest

from archive.classification import versions
from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.models import User
from archive.review import decisions
from archive.search.document_sets import DocumentSet
from tests.support.audits import confirm_type


def test_undo_decision_restores_previous_decision_and_keeps_history(add_document, user):
    document = add_document("a.png")
    first = confirm_type(document, "letter", User.objects.create_user("colleague"))
    decisions.undo_decision(decision=confirm_type(document, "invoice", user), by=user)
    assert (document.doc_type.name, document.decided_by) == ("letter", "colleague")
    decisions.undo_decision(decision=first, by=user)
    assert document.status == "unsorted"
    assert [decision.route for decision in document.decisions.all()] == [
        "queue",
        "queue",
        "undo",
        "undo",
    ]


def test_undo_decision_refuses_after_later_decision(add_document, user):
    document = add_document("a.png")
    first = confirm_type(document, "letter", user)
    confirm_type(document, "invoice", user)
    with pytest.raises(InvalidRequestError, match="decided again"):
        decisions.undo_decision(decision=first, by=user)


def test_confirm_type_and_undo_are_idempotent(add_document, user):
    document = add_document("a.png")
    decision = confirm_type(document, "letter", user)
    assert confirm_type(document, "letter", user, uuid=decision.uuid) == decision
    decisions.undo_decision(decision=confirm_type(document, "letter", user), by=user)
    assert document.decision == decision
    undo = decisions.undo_decision(decision=decision, by=user)
    assert decisions.undo_decision(decision=decision, by=user) == undo


def test_confirm_type_rejects_type_of_another_collection(add_document):
    foreign_type = collections.ensure_type(
        collection=collections.ensure_collection(name="x"), name="y"
    )
    with pytest.raises(InvalidRequestError, match="another collection"):
        decisions.confirm_type(document=add_document("a.png"), doc_type=foreign_type, by=None)


def test_retraining_keeps_decisions_and_updates_other_predictions(
    trained_collection, user, train_model
):
    relabeled = trained_collection.documents.get(scan__path="new/letter.png")
    confirm_type(relabeled, "invoice", user)
    before = list(
        trained_collection.documents.confirmed().values_list("pk", "confirmed_type", "decision")
    )
    assert versions.count_unlearned_decisions(trained_collection) == 1
    version = train_model()
    after = trained_collection.documents.confirmed().values_list("pk", "confirmed_type", "decision")
    assert sorted(after) == sorted(before)
    assert [
        document.suggestion.version for document in trained_collection.documents.unconfirmed()
    ] == [version] * 2
    assert (version.report["labels"], versions.count_unlearned_decisions(trained_collection)) == (
        10,
        0,
    )


def test_undo_decision_triggers_prediction(trained_collection, user, run_jobs):
    document = trained_collection.documents.get(scan__path="invoice/0.png")
    decisions.undo_decision(decision=document.decision, by=user)
    run_jobs()
    assert trained_collection.documents.get(pk=document.pk).suggestion.doc_type.name == "invoice"


def test_review_queue_starts_with_uncertain_document(trained_collection, add_document, train_model):
    unclear = add_document("unclear.png", text=False, noise=30)
    train_model()
    assert DocumentSet.for_collection(trained_collection).in_review_queue()[:1] == [unclear]


def test_request_training_requires_two_types_and_known_recipe(collection, add_document):
    with pytest.raises(InvalidRequestError, match="needs some scans"):
        versions.request_training(collection=collection)
    add_document("a.png", confirmed=True)
    with pytest.raises(InvalidRequestError, match="at least two types"):
        versions.request_training(collection=collection, recipe="tiny")
    with pytest.raises(InvalidRequestError, match="Choose from: standard"):
        versions.request_training(collection=collection, recipe="best")
