"""Which decisions count as answers to an audit, and how its result is stored."""

import io
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.db.migrations.state import ProjectState
from django.urls import reverse

from archive.classification.explanations import request_explanation
from archive.classification.label_errors import find_label_errors
from archive.documents import boundaries
from archive.errors import InvalidRequestError
from archive.models import AuditItem, Document, User
from archive.review import audits, decisions, types
from archive.review.label_import.importer import import_labels
from tests.support.audits import answer_sample, confirm_type


@pytest.fixture
def document(audit):
    return audits.get_unanswered_documents(audit)[:1][0]


@pytest.fixture
def get_error_paths(client, user, batch):
    """Return a function that reads the audit's list of errors from the batch page."""
    client.force_login(user)

    def get_error_paths():
        page = client.get(reverse("batch", args=[batch.collection.uuid, batch.uuid]))
        return [item.document.scan.path for item in page.context["audits"][0]["error_items"]]

    return get_error_paths


def confirm_by_import(document, user):
    sheet = io.BytesIO(f"path,type\n{document.scan.path},letter\n".encode())
    import_labels(collection=document.collection, file=sheet, by=user)


def confirm_in_bulk(document, user):
    choices = {
        document.pk: decisions.TypeChoice(document.collection.types.get(normalized_name="letter"))
    }
    decisions.confirm_types(collection=document.collection, choices=choices, by=user)


@pytest.mark.parametrize("confirm", [confirm_by_import, confirm_in_bulk])
def test_audit_ignores_decisions_made_elsewhere(audit, document, user, api_client, client, confirm):
    confirm(document, user)
    document.refresh_from_db()
    assert document.confirmed_type.normalized_name == "letter"
    url = f"/api/collections/{document.collection.uuid}/"
    assert str(document.uuid) in api_client.get(f"{url}audits/{audit.uuid}/").json()["to_check"]
    assert api_client.get(f"{url}documents/{document.uuid}/").json()["type"] is None
    client.force_login(user)
    cards_url = reverse("cards", args=[document.collection.uuid])
    card = client.post(cards_url, {"document": document.uuid}).text
    assert "The suggestion is hidden" in card
    assert "Confirmed as" not in card
    with pytest.raises(InvalidRequestError, match="hidden for the audit"):
        request_explanation(page=document.pages.get())
    with pytest.raises(InvalidRequestError, match="13 documents"):
        audits.finish_audit(audit=audit)

    invoice = document.collection.types.get(normalized_name="invoice")
    api_client.post(f"{url}decisions/", {"document": document.uuid, "type": invoice.uuid})
    answer_sample(audit, user)
    audits.finish_audit(audit=audit)
    assert audit.statement.startswith("1 wrong in 13 checked")


def test_import_does_not_change_an_answer(audit, document, user):
    answer_sample(audit, user, error_count=1)
    confirm_by_import(document, user)
    audits.finish_audit(audit=audit)
    assert audit.error_count == 1


def test_undo_restores_the_previous_answer(audit, document, user):
    first = confirm_type(document, "invoice", user)
    imported = confirm_type(document, "minutes", user, route="import")
    decisions.undo_decision(decision=confirm_type(document, "letter", user), by=user)
    assert audit.items.get(document=document).answer == first
    decisions.undo_decision(decision=imported, by=user)
    assert document not in audits.get_unanswered_documents(audit)
    decisions.undo_decision(decision=first, by=user)
    assert document in audits.get_unanswered_documents(audit)


def test_decision_on_a_visible_suggestion_is_no_answer(audit, document, api_client):
    body = {"document": document.uuid, "type": document.doc_type.uuid, "saw_suggestion": True}
    response = api_client.post(f"/api/collections/{document.collection.uuid}/decisions/", body)
    assert response.json()["route"] == "queue"
    assert document in audits.get_unanswered_documents(audit)


def test_conflict_does_not_reveal_a_sampled_type(document, user):
    confirm_by_import(document, User.objects.create_user("colleague"))
    with pytest.raises(InvalidRequestError, match="colleague has meanwhile") as error:
        confirm_type(document, "invoice", user, seen=[None])
    assert "letter" not in str(error.value)


def test_label_errors_omit_sampled_documents(audit, document, user):
    collection = document.collection
    control = collection.documents.get(scan__path="invoice/0.png")
    imported = confirm_type(document, "invoice", user, route="import")
    letter_id = str(collection.types.get(normalized_name="letter").uuid)
    collection.active_version.label_errors = [
        [imported.pk, letter_id, 0.9],
        [control.decision_id, letter_id, 0.8],
    ]
    assert [error.document for error in find_label_errors(collection)] == [control]


def test_enlarged_sample_asks_for_documents_confirmed_earlier(audit, user):
    unsampled = audit.items.get(sample_index=audit.sample_size).document
    confirm_type(unsampled, "letter", user)
    answer_sample(audit, user, error_count=2)
    audits.finish_audit(audit=audit)
    audits.enlarge_audit(audit=audit)
    assert audits.get_unanswered_documents(audit).count() == 7
    assert unsampled in audits.get_unanswered_documents(audit)


def test_enlarged_sample_keeps_earlier_errors(audit, user):
    corrected, undone = answer_sample(audit, user, error_count=2)
    audits.finish_audit(audit=audit)
    audits.enlarge_audit(audit=audit)
    confirm_type(corrected, "letter", user)
    decisions.undo_decision(decision=undone.decision, by=user)
    answer_sample(audit, user)
    audits.finish_audit(audit=audit)
    assert audit.statement.startswith("2 wrong in 20 checked")


def test_withdrawn_audit_has_nothing_to_check(audit):
    assert audits.get_unanswered_documents(audit).count() == 13
    audits.withdraw_audit(audit=audit)
    assert audits.get_unanswered_documents(audit).count() == 0


def change_sample(audit, error, user):
    """Correct `error`, relabel and join other sampled documents, and merge the error's type."""
    confirm_type(error, "letter", user)
    sample = Document.objects.filter(
        audit_items__in=audit.items.filter(sample_index__range=(1, 12))
    )
    relabeled, *_, joined = sample.exclude(scan__path="accepted/0.png")
    confirm_type(relabeled, "minutes", user)
    boundaries.join_to_previous(document=joined)
    collection_types = error.collection.types
    types.merge_type(
        doc_type=collection_types.get(normalized_name="invoice"),
        into=collection_types.get(normalized_name="letter"),
    )


def test_finished_audit_keeps_its_errors(audit, user, get_error_paths):
    [error] = answer_sample(audit, user, error_count=1)
    audits.finish_audit(audit=audit)
    assert get_error_paths() == [error.scan.path]
    change_sample(audit, error, user)
    assert get_error_paths() == [error.scan.path]


def test_joined_document_counts_as_an_error(audit, user):
    answer_sample(audit, user)
    sample = Document.objects.filter(audit_items__in=audit.items.filter(sample_index__lt=13))
    boundaries.join_to_previous(document=sample.exclude(scan__path="accepted/0.png").first())
    audits.finish_audit(audit=audit)
    assert audit.error_count == 13 - sample.count() > 0


def build_historical_apps():
    """Return models with the field names that migration 0015 uses, on the current columns."""
    state = ProjectState.from_apps(apps)
    for model_name, name, historical_name in (
        ("audit", "error_count", "wrong"),
        ("audititem", "sample_index", "place"),
        ("document", "replaced_at", "replaced"),
        ("document", "superseded_page_ids", "former_pages"),
    ):
        state.models["archive", model_name].fields[name].db_column = name
        state.rename_field("archive", model_name, name, historical_name)
    return state.apps


def run_data_migration():
    AuditItem.objects.update(answer=None, is_error=None)
    migration = import_module("archive.migrations.0015_audit_answers")
    migration.restore_audit_results(build_historical_apps(), SimpleNamespace(connection=connection))


def test_migration_restores_the_errors_as_they_were(audit, user, get_error_paths):
    [error] = answer_sample(audit, user, error_count=1)
    audits.finish_audit(audit=audit)
    change_sample(audit, error, user)
    run_data_migration()
    assert get_error_paths() == [error.scan.path]


def test_migration_keeps_only_the_answers_of_an_open_audit(audit, user):
    answered, imported, undone = audits.get_unanswered_documents(audit)[:3]
    confirm_type(answered, "letter", user)
    confirm_by_import(imported, user)
    decisions.undo_decision(decision=confirm_type(undone, "letter", user), by=user)
    run_data_migration()
    assert [item.document for item in audit.items.exclude(answer=None)] == [answered]
