"""Auto-accepting, and the life cycle of an audit."""

import pytest
from django.urls import reverse

from archive.classification.explanations import request_explanation
from archive.documents import flags
from archive.errors import InvalidRequestError
from archive.maintenance import trash
from archive.models import Prediction
from archive.review import audits, decisions, types
from archive.search.counts import count_statuses
from archive.search.document_sets import DocumentSet
from archive.search.filters import DocumentQuery
from tests.support.scans import WORDS

TYPE_NAMES = list(WORDS)


@pytest.fixture
def accepted_batch(batch, add_document, train_model):
    """A batch with over 120 documents that a trained model auto-accepted. `audit` is quicker."""
    for index in range(300):
        type_name = TYPE_NAMES[index % 3]
        add_document(f"{type_name}/{index}.png", type_name, confirmed=index < 120)
    train_model()
    assert count_accepted(batch.collection) > 120
    batch.refresh_from_db()
    return batch


def count_accepted(collection):
    return count_statuses(DocumentSet.for_collection(collection)).accepted


def complete_audit(audit, user, error_count=0):
    """Answer the rest of the sample, `error_count` of it with another type, and finish `audit`."""
    for index, document in enumerate(audits.get_unanswered_documents(audit)):
        doc_type = document.doc_type
        if index < error_count:
            doc_type = document.collection.types.exclude(pk=doc_type.pk).first()
        decision = decisions.confirm_type(document=document, doc_type=doc_type, by=user)
        assert decision.route == "audit"
    audits.finish_audit(audit=audit)


def test_auto_accept_requires_enough_labels(trained_collection):
    assert list(Prediction.objects.values_list("accepted", flat=True)) == [False] * 3


def test_auto_accept_skips_review_unless_flagged(
    accepted_batch, collection, client, user, run_jobs
):
    document = accepted_batch.documents.filter(summary__status="auto-accepted").first()
    assert (document.status, document.decided_by) == ("auto-accepted", "model")
    assert document.decision is None
    assert document.confidence >= document.prediction.threshold
    assert document not in DocumentSet.for_collection(collection).in_review_queue()
    client.force_login(user)
    batch_page = client.get(reverse("batch", args=[collection.uuid, accepted_batch.uuid]))
    assert "not audited" in batch_page.text

    for note, expected in (("Torn?", False), (None, True)):
        flags.set_flag(document=document, note=note, by=user)
        run_jobs()
        assert Prediction.objects.get(document=document).accepted == expected


def test_audit_keeps_population_across_retraining(accepted_batch, user, train_model, add_document):
    audit = audits.start_audit(batch=accepted_batch)
    population = set(audit.predictions.values_list("pk", "doc_type", "version"))
    add_document("late.png")
    train_model()
    assert set(audit.predictions.values_list("pk", "doc_type", "version")) == population
    assert len(population) == audit.population > audit.sample_size

    with pytest.raises(InvalidRequestError, match="still to be checked"):
        audits.finish_audit(audit=audit)
    complete_audit(audit, user, error_count=1)
    assert audit.state == "met"
    assert audit.statement.startswith(f"1 wrong in {audit.sample_size} checked: at most ")
    assert 0.04 < audit.error_upper_bound <= 0.05
    assert audit.statement.endswith("% wrong, with 95% confidence")


def test_enlarge_audit_resolves_inconclusive_result(audit, user):
    complete_audit(audit, user, error_count=2)
    first_sample_size = audit.sample_size
    assert audit.state == "not shown"
    audits.enlarge_audit(audit=audit)
    complete_audit(audit, user)
    assert (audit.state, audit.error_count, audit.round_number) == ("met", 2, 2)
    assert audit.sample_size > first_sample_size


def test_failed_audit_disables_auto_accept_until_enabled(
    accepted_batch, collection, user, train_model, run_jobs
):
    audit = audits.start_audit(batch=accepted_batch)
    complete_audit(audit, user, error_count=6)
    train_model()
    assert (audit.state, count_accepted(collection)) == ("failed", 0)
    audits.set_tolerance(collection=collection, percent=15)
    run_jobs()
    assert count_accepted(collection) == 0
    audits.enable_auto_accept(batch=accepted_batch)
    run_jobs()
    assert audits.start_audit(batch=accepted_batch).round_number == 2


def test_zero_tolerance_revokes_all_acceptances(accepted_batch, collection, run_jobs, api_client):
    url = f"/api/collections/{collection.uuid}/"
    audit = api_client.post(f"{url}audits/", {"batch": accepted_batch.uuid}).json()
    assert len(audit["to_check"]) == audit["sample_size"]
    api_client.patch(url, {"tolerance": 0})
    assert count_accepted(collection) == 0
    run_jobs()
    assert (count_accepted(collection), accepted_batch.audits.get().state) == (0, "withdrawn")


def test_audit_hides_sampled_prediction(audit, collection, api_client, client, user):
    [document] = audits.get_unanswered_documents(audit)[:1]
    row = api_client.get(f"/api/collections/{collection.uuid}/documents/{document.uuid}/").json()
    assert (row["type"], row["scores"]) == (None, {})
    assert document not in DocumentQuery(collection, {"type": document.doc_type.uuid}).documents
    with pytest.raises(InvalidRequestError, match="hidden for the audit"):
        request_explanation(page=document.pages.get())

    client.force_login(user)
    listing = client.get(reverse("documents", args=[collection.uuid]), {"status": "auto-accepted"})
    assert "Hidden for the audit" in listing.text
    card = client.post(reverse("cards", args=[collection.uuid]), {"document": document.uuid}).text
    assert "audit" in card
    assert "data-type" not in card


def test_retire_type_withdraws_audit_that_contains_it(audit, collection):
    # The rest of the population has another type, and must be released too.
    invoice = collection.types.get(normalized_name="invoice")
    Prediction.objects.filter(pk=audit.predictions.first().pk).update(doc_type=invoice)
    types.retire_type(doc_type=invoice)
    audit.refresh_from_db()
    assert (audit.state, audit.predictions.count()) == ("withdrawn", 0)


def test_restore_type_disables_auto_accept_by_merged_model(
    accepted_batch, collection, train_model, run_jobs
):
    invoice, letter, _ = collection.types.all()
    types.merge_type(doc_type=invoice, into=letter)
    assert train_model().threshold
    types.restore_type(doc_type=invoice)
    run_jobs()
    assert count_accepted(collection) == 0


def test_plan_next_round_keeps_counting_while_an_audit_is_unmet(audit, user):
    complete_audit(audit, user, error_count=2)
    batch = audit.batch
    batch.audits.create(state="met", tolerance=5, round_number=2, population=1, sample_size=1)
    assert audits.plan_next_round(batch, 500).number == 3


def test_set_tolerance_applies_to_trashed_batch(audit, batch, collection, user):
    complete_audit(audit, user)
    assert count_accepted(collection) == 7
    trash.trash_batch(batch=batch)
    audits.set_tolerance(collection=collection, percent=0)
    trash.restore_item(item=batch)
    assert count_accepted(collection) == 0
