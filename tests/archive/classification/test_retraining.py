"""The automatic retraining policy, and the retention of automatic versions."""

from itertools import batched

from django.urls import reverse

from archive.classification import retraining, versions
from archive.classification.retraining import MIN_NEW_DECISIONS
from archive.jobs.outbox import enqueue_prediction
from archive.review import types
from tests.support.scans import WORDS

POLLING_TRIGGER = "every 1500ms"


def test_retraining_starts_zero_shot_and_follows_decisions(
    collection, add_documents, confirm_documents, run_jobs, client, user
):
    client.force_login(user)
    model_page_url = reverse("model", args=[collection.uuid])
    documents = add_documents(12)
    enqueue_prediction(collection=collection)
    run_jobs()
    predicted_names = [document.doc_type.name for document in collection.documents.order_by("pk")]
    assert predicted_names == list(WORDS) * 4

    confirm_documents(documents[:2])
    assert POLLING_TRIGGER not in client.get(model_page_url).text
    run_jobs()
    assert collection.versions.count() == 1

    confirm_documents(documents[2:3])
    assert POLLING_TRIGGER in client.get(model_page_url).text
    run_jobs()
    assert [version.report["labels"] for version in collection.versions.all()] == [3, 0]


def test_retraining_uses_type_description(collection, add_documents, run_jobs):
    add_documents(12)
    invoice = collection.types.get(normalized_name="invoice")
    types.edit_type(doc_type=invoice, name="S4", description="invoice")
    run_jobs()
    assert collection.documents.get(scan__path="invoice-1.png").doc_type.name == "S4"


def test_retraining_stops_after_manual_activation(
    collection, add_documents, confirm_documents, run_jobs
):
    documents = add_documents(9)
    confirm_documents(documents[:MIN_NEW_DECISIONS])
    run_jobs()
    versions.activate_version(version=collection.versions.get())
    confirm_documents(documents[MIN_NEW_DECISIONS:])
    run_jobs()
    assert collection.versions.count() == 1


def test_retraining_after_cancellation_requires_new_decisions(collection, add_document):
    def add_decisions(directory):
        for index in range(MIN_NEW_DECISIONS):
            add_document(f"{directory}/{index}.png", confirmed=True)
        retraining.retrain_if_due(collection=collection)

    add_decisions("before queueing")
    add_decisions("while queued")
    versions.cancel_training(version=collection.versions.get())
    assert not retraining.is_retraining_due(collection)
    add_decisions("after cancelling")
    assert versions.get_unfinished_version(collection).number == 2


def test_expire_old_versions_deletes_model_files(
    collection, add_documents, confirm_documents, run_jobs, monkeypatch, settings
):
    monkeypatch.setattr(retraining, "RETAINED_VERSION_COUNT", 1)
    documents = add_documents(5 * MIN_NEW_DECISIONS)
    for chunk in batched(documents[:-MIN_NEW_DECISIONS], MIN_NEW_DECISIONS, strict=True):
        confirm_documents(chunk)
        run_jobs()
    states = [version.state for version in collection.versions.all()]
    assert states == ["done", "done", "expired", "expired"]
    assert len(list(settings.DATA_DIR.glob(f"files/{collection.uuid}/models/*"))) == 2
