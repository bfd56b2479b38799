"""The endpoints under `decisions/`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Event
from uuid import uuid4

import pytest
from django.db import OperationalError, connection, transaction
from django.urls import reverse

from archive.models import Decision, Prediction, User
from archive.models.locks import lock_collection
from archive.review import contact_sheets, decisions
from archive.review.decisions import TypeChoice
from archive.review.types import merge_type
from archive.search.document_sets import DocumentSet
from benchmarks.harness.client import wait_until


def get_confirmed_types(collection):
    """Map the path of each confirmed document to the name of its type."""
    return dict(collection.documents.confirmed().values_list("scan__path", "confirmed_type__name"))


def get_contact_sheet(collection, doc_type):
    """Return the documents on the contact sheets of `doc_type`."""
    pending_documents = contact_sheets.get_pending_documents(collection)
    return set(contact_sheets.order_by_confidence(pending_documents, doc_type))


def test_undo_adds_decision_and_restores_document(collection_api, collection, add_document, types):
    document = add_document("a.png")
    body = {"document": str(document.uuid), "type": str(types["minutes"].uuid)}
    decision = collection_api.post("decisions/", **body).json()
    assert decision.items() >= (body | {"by": "archivist", "route": "queue"}).items()
    assert collection_api.get(f"decisions/{decision['id']}/").json() == decision
    assert get_confirmed_types(collection) == {"a.png": "minutes"}

    undo = collection_api.post(f"decisions/{decision['id']}/undo/").json()
    assert (undo["route"], undo["type"]) == ("undo", None)
    assert get_confirmed_types(collection) == {}
    assert sorted(collection_api.list_values("decisions/", "route")) == ["queue", "undo"]


def test_create_rejects_stale_seen_decision(collection_api, add_document, types):
    document = add_document("a.png")
    other_decision = decisions.confirm_type(
        document=document, doc_type=types["letter"], by=User.objects.create_user("kim")
    )
    body = {"document": document.uuid, "type": types["invoice"].uuid}
    response = collection_api.post("decisions/", **body, seen=None)
    assert (response.status_code, Decision.objects.count()) == (409, 1)
    assert "kim has meanwhile" in response.json()["detail"]
    response = collection_api.post("decisions/", **body, seen=other_decision.uuid)
    assert (response.status_code, Decision.objects.count()) == (201, 2)


def test_bulk_action_is_not_repeated_after_undo(trained_collection, collection_api, types):
    original_types = get_confirmed_types(trained_collection)
    body = {"id": uuid4(), "type": types["minutes"].uuid, "filters": {"q": "kindly"}}
    result = collection_api.post("decisions/bulk/", **body).json()
    assert result["confirmed"] == 4
    assert get_confirmed_types(trained_collection)["letter/0.png"] == "minutes"
    response = collection_api.post("decisions/undo-all/", action=result["action"])
    assert response.json() == {"undone": 4}
    collection_api.post("decisions/bulk/", **body)
    assert get_confirmed_types(trained_collection) == original_types


def test_bulk_confirms_predictions_and_labels_page_undoes_it(
    trained_collection, collection_api, client, user
):
    original_types = get_confirmed_types(trained_collection)
    result = collection_api.post("decisions/bulk/", filters={}).json()
    assert result["confirmed"] == 3
    assert get_confirmed_types(trained_collection)["new/invoice.png"] == "invoice"
    client.force_login(user)
    client.post(
        reverse("undo-action", args=[trained_collection.uuid]), {"action": result["action"]}
    )
    assert get_confirmed_types(trained_collection) == original_types


def test_bulk_with_unknown_filter_changes_nothing(collection_api, collection, add_document, types):
    add_document("match.png", page_text="harbour dues")
    add_document("other.png", page_text="parish register")
    type_uuid = types["minutes"].uuid
    response = collection_api.post("decisions/bulk/", type=type_uuid, filters={"search": "harbour"})
    assert response.status_code == 400
    assert "The filters are: q, status" in str(response.json()["filters"]["search"])
    assert get_confirmed_types(collection) == {}
    # The same request with the filter's correct name does change a document.
    collection_api.post("decisions/bulk/", type=type_uuid, filters={"q": "harbour"})
    assert get_confirmed_types(collection) == {"match.png": "minutes"}


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        ({}, "Give either `documents` or `filters`."),
        ({"documents": [], "filters": {}}, "Give either `documents` or `filters`."),
        ({"filters": {}, "type": uuid4()}, "This collection has no such type."),
    ],
)
def test_bulk_rejects_invalid_body(collection_api, body, expected_message):
    response = collection_api.post("decisions/bulk/", **body)
    assert (response.status_code, response.json()) == (400, {"detail": expected_message})


def test_sheet_rejects_types_and_keeps_existing_decisions(
    trained_collection, collection_api, add_document, train_model, user, types
):
    confirmed, decided, rejected = (
        add_document(f"{stem}.png") for stem in ("confirmed", "decided", "rejected")
    )
    train_model()
    letter = types["letter"]
    decisions.confirm_type(document=decided, doc_type=types["minutes"], by=user)
    Prediction.objects.filter(document=rejected).update(accepted=True)
    result = collection_api.post(
        "decisions/sheet/",
        choices=[
            {"document": document.uuid, "type": letter.uuid} for document in (confirmed, decided)
        ],
        strays=[{"document": rejected.uuid, "type": letter.uuid}],
    ).json()
    assert (result["confirmed"], result["passed_over"]) == (1, 1)
    assert get_confirmed_types(trained_collection)["decided.png"] == "minutes"
    assert rejected in DocumentSet.for_collection(trained_collection).in_review_queue()[:]
    assert rejected not in get_contact_sheet(trained_collection, letter)

    collection_api.post("decisions/undo-all/", action=result["action"])
    assert {confirmed, rejected} <= get_contact_sheet(trained_collection, letter)


def test_decision_follows_concurrent_type_merge(collection, add_document, user, types):
    stale_type = collection.types.get(name="letter")
    merge_type(doc_type=types["letter"], into=types["invoice"])
    choices = {add_document("a.png").pk: TypeChoice(stale_type)}
    decisions.confirm_types(collection=collection, choices=choices, by=user)
    decisions.confirm_type(document=add_document("b.png"), doc_type=stale_type, by=user)
    assert get_confirmed_types(collection) == {"a.png": "invoice", "b.png": "invoice"}


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time")
def test_request_is_retried_after_deadlock(
    transactional_db, collection, add_document, collection_api, types
):
    document = add_document("a.png")
    document_locked = Event()

    def lock_in_reverse_order():
        # On a slow machine, PostgreSQL may abort this transaction instead of the request's.
        with closing(connection), suppress(OperationalError), transaction.atomic():
            cursor = connection.cursor()
            collection.documents.select_for_update().get()
            document_locked.set()
            blocked_locks_query = "SELECT 1 FROM pg_locks WHERE NOT granted"
            wait_until(lambda: cursor.execute(blocked_locks_query).fetchone(), "the request")
            lock_collection(collection)

    with ThreadPoolExecutor() as executor:
        future = executor.submit(lock_in_reverse_order)
        document_locked.wait(30)
        choice = {"document": document.uuid, "type": types["letter"].uuid}
        assert collection_api.post("decisions/sheet/", choices=[choice]).json()["confirmed"] == 1
        future.result()
