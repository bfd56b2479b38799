"""Importing an export, edited or not, after the collection has changed."""

import csv
import io
from uuid import uuid4

import pytest

from archive.documents import boundaries, collections
from archive.models import Decision, ExportedRow, Prediction
from archive.review import audits, decisions, types
from tests.support.labels import confirm_type, get_labels, import_sheet
from tests.support.validation import parse_csv, parse_jsonl, parse_xlsx


def edit_row(content, path, **cells):
    """Return the CSV `content` with `cells` replaced in the row of “path”."""
    rows = [row | cells if row["path"] == path else row for row in parse_csv(content)]
    output = io.StringIO()
    writer = csv.DictWriter(output, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue().encode()


@pytest.mark.parametrize("format_name", ["csv", "xlsx"])
def test_unedited_export_changes_nothing(collection, add_document, export_collection, format_name):
    changed, undone = (add_document(path, confirmed=True) for path in ("a.tif", "b.tif"))
    add_document("renamed.tif", "invoice", confirmed=True)
    confirm_type(add_document("merged.tif"), "deed")
    add_document("split/1.tif")
    joined_document = boundaries.join_to_previous(document=add_document("split/2.tif"))
    confirm_type(joined_document, "letter")
    add_document("joined/1.tif", confirmed=True)
    second = add_document("joined/2.tif", confirmed=True)
    content = export_collection(format_name)

    confirm_type(changed, "minutes")
    decisions.undo_decision(decision=undone.decision, by=None)
    types.edit_type(
        doc_type=collection.types.get(normalized_name="invoice"), name="bill", description=""
    )
    types.merge_type(
        doc_type=collection.types.get(normalized_name="deed"),
        into=collection.types.get(normalized_name="minutes"),
    )
    boundaries.split_document(document=joined_document, before=2)
    boundaries.join_to_previous(document=second)
    decision_count = Decision.objects.count()

    result = import_sheet(collection, content)
    assert (result.unchanged, result.problems, result.new_types) == (7, [], [])
    assert Decision.objects.count() == decision_count


def test_edited_row_follows_renamed_type(collection, add_document, export_collection):
    add_document("a.tif", "invoice", confirmed=True)
    add_document("b.tif")
    content = edit_row(export_collection("csv"), "b.tif", type="invoice")
    types.edit_type(
        doc_type=collection.types.get(normalized_name="invoice"), name="bill", description=""
    )
    assert import_sheet(collection, content).new_types == []
    assert get_labels(collection) == {"a.tif": "bill", "b.tif": "bill"}


def test_row_edited_back_to_earlier_export_is_reported(collection, add_document, export_collection):
    document = add_document("a.tif", confirmed=True)
    export_collection("csv")
    confirm_type(document, "invoice")
    second_export = export_collection("csv")
    assert import_sheet(collection, second_export).problems == []

    content = edit_row(second_export, "a.tif", type="letter")
    assert "empty its “status”" in import_sheet(collection, content).problems[0]
    assert get_labels(collection) == {"a.tif": "invoice"}
    import_sheet(collection, edit_row(content, "a.tif", status=""))
    assert get_labels(collection) == {"a.tif": "letter"}


def test_imported_edit_can_be_corrected(collection, add_document, export_collection):
    add_document("a.tif", confirmed=True)
    content = export_collection("csv")
    for name in ("invoice", "minutes"):
        assert import_sheet(collection, edit_row(content, "a.tif", type=name)).confirmed == 1
    assert "empty its “status”" in import_sheet(collection, content).problems[0]
    assert get_labels(collection) == {"a.tif": "minutes"}


def test_suggestion_is_accepted_despite_earlier_confirmed_export(
    trained_collection, export_collection
):
    decision = confirm_type(trained_collection.documents.get(scan__path="new/letter.png"), "letter")
    export_collection("csv")
    decisions.undo_decision(decision=decision, by=None)
    result = import_sheet(
        trained_collection, edit_row(export_collection("csv"), "new/letter.png", status="confirmed")
    )
    assert (result.changes, result.problems) == ([("new/letter.png", "", "letter")], [])


def test_edited_row_keeps_later_decision(collection, add_document, export_collection, user):
    document = add_document("a.tif", confirmed=True)
    content = edit_row(export_collection("csv"), "a.tif", type="invoice")
    confirm_type(document, "minutes", by=user)
    assert "“minutes” by archivist" in import_sheet(collection, content).problems[0]
    assert get_labels(collection) == {"a.tif": "minutes"}


def test_edited_row_of_joined_document_is_reported(collection, add_document, export_collection):
    add_document("1.tif")
    second = add_document("2.tif")
    content = edit_row(export_collection("csv"), "2.tif", type="invoice")
    boundaries.join_to_previous(document=second)
    assert "split, joined" in import_sheet(collection, content).problems[0]
    assert get_labels(collection) == {}


def test_export_labels_another_collection(add_document, export_collection):
    document = add_document("a.tif", confirmed=True)
    other = collections.ensure_collection(name="Other")
    copy = add_document("a.tif", batch=collections.ensure_batch(collection=other, name="box 1"))
    other.documents.get().scan.batch.scans.update(sha256=document.scan.sha256)
    import_sheet(copy.collection, export_collection("csv"))
    assert get_labels(other) == {"a.tif": "letter"}


def test_csv_restricted_column_needs_remark_only_if_edited(
    collection, add_document, export_collection
):
    add_document("a.tif")
    collection.documents.update(restricted=True)
    add_document("b.tif")
    content = export_collection("csv")
    assert [row["restricted"] for row in parse_csv(content)] == ["True", "False"]
    assert import_sheet(collection, content).remark == ""
    edited = edit_row(content, "b.tif", restricted="TRUE")
    assert "restrictions are not taken" in import_sheet(collection, edited).remark


def test_exports_hide_open_sample(trained_collection, batch, export_collection):
    Prediction.objects.filter(document__scan__path="new/letter.png").update(accepted=True)
    audits.start_audit(batch=batch)
    tables = [
        parse_csv(export_collection("csv")),
        parse_xlsx(export_collection("xlsx")),
        parse_jsonl(export_collection("jsonl")),
    ]
    for rows in tables:
        by_path = {row["path"]: row for row in rows}
        assert by_path["new/invoice.png"]["type"] == "invoice"
        assert not any(map(by_path["new/letter.png"].get, ("type", "confidence", "scores")))
    result = import_sheet(trained_collection, export_collection("csv"))
    assert (result.confirmed, result.problems) == (0, [])


def test_foreign_suggestion_is_refused_for_exported_document(
    collection, add_document, export_collection
):
    add_document("a.tif")
    cells = {"document_id": str(uuid4()), "type": "letter", "status": "suggested"}
    result = import_sheet(collection, edit_row(export_collection("csv"), "a.tif", **cells))
    assert "another collection" in result.problems[0]
    assert get_labels(collection) == {}


def test_inferred_record_does_not_recreate_former_type_name(
    collection, add_document, export_collection
):
    add_document("a.tif", confirmed=True)
    content = export_collection("csv")
    types.edit_type(
        doc_type=collection.types.get(normalized_name="letter"), name="note", description=""
    )
    ExportedRow.objects.update(type_name="note", is_inferred=True)
    assert "former name" in import_sheet(collection, content).problems[0]
    assert import_sheet(collection, edit_row(content, "a.tif", type="invoice")).confirmed == 1


def test_deleted_type_returns_only_through_edited_row(collection, add_document, export_collection):
    decision = confirm_type(add_document("a.tif"), "deed")
    add_document("b.tif")
    content = export_collection("csv")
    decisions.undo_decision(decision=decision, by=None)
    types.delete_type(doc_type=decision.doc_type)
    result = import_sheet(collection, content)
    assert (result.confirmed, result.problems, result.new_types) == (0, [], [])
    assert import_sheet(collection, edit_row(content, "b.tif", type="deed")).new_types == ["deed"]


def test_only_edited_rows_of_export_are_applied(trained_collection, export_collection):
    initial_labels = get_labels(trained_collection)
    result = import_sheet(
        trained_collection,
        export_collection("csv").decode().replace("invoice,suggested", "minutes,suggested"),
    )
    assert (result.confirmed, result.problems) == (1, [])
    assert get_labels(trained_collection) == {**initial_labels, "new/invoice.png": "minutes"}


def test_outdated_suggestion_is_not_applied_after_retraining(
    trained_collection, train_model, export_collection
):
    header, *rows = export_collection("csv").decode().splitlines()
    deed = collections.ensure_type(collection=trained_collection, name="deed")
    for document in trained_collection.documents.filter(confirmed_type__name="letter"):
        decisions.confirm_type(document=document, doc_type=deed, by=None)
    train_model()
    assert "deed,suggested" in export_collection("csv").decode()
    result = import_sheet(
        trained_collection, "\n".join([header, *(row for row in rows if "suggested" in row)])
    )
    assert (result.confirmed, result.unchanged) == (0, 3)
