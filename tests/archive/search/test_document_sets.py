"""The summaries and counters that triggers maintain, and the lists that read them."""

import random
from collections import Counter
from contextlib import suppress

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from archive.classification.tasks import predict
from archive.documents import boundaries, collections, flags
from archive.errors import InvalidRequestError
from archive.maintenance import trash
from archive.models import (
    Decision,
    Page,
    Prediction,
)
from archive.review import contact_sheets, decisions, types
from archive.search import counters
from archive.search.counts import count_scans, count_statuses
from archive.search.document_sets import DocumentSet


def derive_status(document):
    """Return the expected status from the source tables, independently of the triggers."""
    if document.confirmed_type:
        return "confirmed"
    if not document.suggestion:
        return "unsorted"
    return "auto-accepted" if document.suggestion.accepted else "suggested"


def assert_summaries_match_documents(collection):
    """Compare the trigger-maintained tables with values computed from the documents."""
    documents = list(collection.documents.in_original_order().with_details())
    document_set = DocumentSet.for_collection(collection)
    assert list(document_set) == documents
    totals = document_set.sum_by("batch", "status", "doc_type")
    assert {group: sums["documents"] for group, sums in totals.items()} == Counter(
        (document.batch_id, derive_status(document), document.doc_type and document.doc_type.pk)
        for document in documents
    )
    assert document_set.sum_all()["pages"] == Page.objects.filter(document__in=documents).count()
    expected_queue = {
        document
        for document in documents
        if document.status in ("suggested", "unsorted") and not document.flagged_by
    }
    assert set(document_set.in_review_queue()) == expected_queue
    assert count_statuses(document_set).to_review == len(expected_queue)
    assert set(contact_sheets.get_pending_documents(collection)) == {
        document
        for document in expected_queue
        if document.suggestion and document.doc_type != document.rejected_type
    }
    for batch in collection.batches.all():
        assert count_scans(collection, batch=batch)[batch.pk]["all"] == batch.scans.count()


@pytest.mark.parametrize("seed", range(3))
def test_summaries_stay_consistent_under_random_changes(
    trained_collection, user, seed, monkeypatch
):
    monkeypatch.setattr(counters, "COMPACTION_THRESHOLD", 1)
    rng = random.Random(seed)
    for _ in range(40):
        document = rng.choice(trained_collection.documents.in_original_order())
        doc_type, other_type = rng.sample(list(trained_collection.types.all()), 2)
        with suppress(InvalidRequestError):
            match rng.randrange(12):
                case 0:
                    decisions.confirm_type(document=document, doc_type=doc_type.current, by=user)
                case 1 if document.decision:
                    decisions.undo_decision(decision=document.decision, by=user)
                case 2:
                    flags.set_flag(document=document, note=rng.choice(["", None]), by=user)
                case 3:
                    boundaries.join_to_previous(document=document)
                case 4:
                    boundaries.split_document(document=document, before=2)
                case 5 if not doc_type.retired:
                    types.merge_type(doc_type=doc_type, into=other_type)
                case 6:
                    types.restore_type(doc_type=doc_type)
                case 7:
                    selection = trained_collection.documents.filter(pk=document.pk)
                    trash.trash_documents(collection=trained_collection, documents=selection)
                case 8 if item := trash.get_trash_items(trained_collection).first():
                    trash.restore_item(item=item)
                case 9:
                    rejected_types = {document.pk: document.doc_type or doc_type}
                    contact_sheets.reject_types(
                        collection=document.collection,
                        rejected_types=rejected_types,
                        action=doc_type.uuid,
                    )
                case 10:
                    Prediction.objects.filter(document=document).update(accepted=True)
                case _:
                    predict.predict_outdated_documents(trained_collection.active_version)
                    counters.compact_counters()
        assert_summaries_match_documents(trained_collection)
        assert not Decision.objects.exclude(collection=F("document__collection")).exists()


def test_list_query_count_is_independent_of_row_count(
    trained_collection, add_document, user, client, run_jobs
):
    client.force_login(user)
    base_url = f"/collections/{trained_collection.uuid}/"
    post_urls = [f"{base_url}review/cards/", f"{base_url}sheets/next/"]
    get_urls = ["/", base_url, f"{base_url}documents/?q=png", "/api/collections/"]
    for resource in ("documents", "documents/queue", "batches", "pages", "decisions"):
        get_urls.append(f"/api{base_url}{resource}/")

    def count_queries():
        query_counts = {}
        for url in post_urls + get_urls:
            with CaptureQueriesContext(connection) as queries:
                response = client.post(url) if url in post_urls else client.get(url)
            assert response.status_code == 200
            query_counts[url] = len(queries)
        return query_counts

    def add_rows(numbers):
        for number in numbers:
            collections.ensure_collection(name=f"other {number}")
            batch = collections.ensure_batch(collection=trained_collection, name=f"more {number}")
            for confirmed in (True, False):
                add_document(f"{confirmed}.png", batch=batch, confirmed=confirmed)
        run_jobs()

    add_rows([0])
    expected = count_queries()
    add_rows(range(1, 6))
    assert count_queries() == expected


def test_page_list_paginates_across_batches(
    trained_collection, add_document, api_client, monkeypatch
):
    monkeypatch.setattr("rest_framework.pagination.PageNumberPagination.page_size", 5)
    second = collections.ensure_batch(collection=trained_collection, name="second")
    for name in ("b.png", "a.png", "d.png", "c.png"):
        add_document(name, batch=second)
    url = f"/api/collections/{trained_collection.uuid}/pages/?page="
    paths = [
        row["path"]
        for number in range(1, 5)
        for row in api_client.get(f"{url}{number}").json()["results"]
    ]
    assert paths == [
        document.scan.path for document in trained_collection.documents.in_original_order()
    ]
