"""Splitting and joining documents, by hand and automatically, and undoing either."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from archive.documents import boundaries, collections, flags, history, metadata
from archive.errors import ConflictError, InvalidRequestError
from archive.exports.formats.tables import serialize_document
from archive.models import (
    Decision,
    Page,
    Prediction,
)
from archive.review import audits, decisions
from tests.support.scans import encode_pages


def get_path_ranges(batch):
    rows = map(serialize_document, batch.documents.in_original_order())
    return [(row["path"], row["last_path"]) for row in rows]


def draw_text_page(words, heading=""):
    page = Image.new("L", (620, 860), 255)
    draw = ImageDraw.Draw(page)
    draw.text((60, 40), heading or "- 2 -", 0, ImageFont.load_default(44 if heading else 18))
    for line in range(9 if heading else 22):
        text = " ".join(np.roll(words.split(), line))
        draw.text((50, (330 if heading else 100) + 30 * line), text, 0, ImageFont.load_default(18))
    return page


@pytest.fixture
def joined(add_document):
    add_document("1.png")
    return boundaries.join_to_previous(document=add_document("2.png"))


def test_segmentation_crosses_scans_but_not_directories(
    collection, receive_scan, run_jobs, real_label_embeddings, disable_auto_retrain
):
    batch = collections.ensure_batch(collection=collection, name="stream", split="auto")
    harbour = "harbour ships cargo pilot tide quay anchor"
    school = "school pupils teacher lesson desk chalk"
    pages = {
        "a/1.png": draw_text_page(harbour, "HARBOUR BOARD"),
        "a/2.png": draw_text_page(harbour),
        "a/3.png": Image.new("L", (620, 860), 255),
        "a/10.png": draw_text_page("amount total payment goods price order", "INVOICE No. 12"),
        "a/11.png": draw_text_page(school, "SCHOOL REPORT"),
        "b/1.png": draw_text_page(school),
    }
    for path, page in pages.items():
        receive_scan(
            path, encode_pages(page), batch=batch, label="letter" if path[0] == "b" else ""
        )
    run_jobs()
    assert get_path_ranges(batch) == [
        ("a/1.png", "a/3.png"),
        ("a/10.png", "a/10.png"),
        ("a/11.png", "a/11.png"),
        ("b/1.png", "b/1.png"),
    ]
    assert batch.documents.confirmed().get().scan.path == "b/1.png"

    # A manual split survives the next segmentation.
    boundaries.split_document(document=batch.documents.in_original_order().first(), before=2)
    run_jobs()
    assert get_path_ranges(batch)[:2] == [("a/1.png", "a/1.png"), ("a/2.png", "a/3.png")]


def test_segmentation_keeps_manually_joined_document(
    collection, add_document, run_jobs, monkeypatch, disable_auto_retrain
):
    batch = collections.ensure_batch(collection=collection, name="stream", split="auto")
    documents = [add_document(f"{number}.png", batch=batch) for number in range(1, 6)]
    monkeypatch.setattr(
        "classifier.analysis.segmentation.predict_start_probabilities",
        lambda *arguments: np.zeros(5),
    )
    boundaries.join_to_previous(document=documents[2])
    run_jobs()
    assert get_path_ranges(batch) == [("1.png", "1.png"), ("2.png", "3.png"), ("4.png", "5.png")]


def test_join_returns_document_to_review_and_keeps_decisions(batch, add_document, user):
    first, _, second = (
        add_document(path, confirmed=True) for path in ("a/1.png", "a/1b/1.png", "a/2.png")
    )
    joined = boundaries.join_to_previous(document=second)
    assert (get_path_ranges(batch)[0], joined.status) == (("a/1.png", "a/2.png"), "unsorted")
    assert Decision.objects.filter(document__in=[first, second]).count() == 2
    with pytest.raises(InvalidRequestError, match="split or joined"):
        decisions.confirm_type(document=first, doc_type=batch.collection.types.first(), by=user)
    with pytest.raises(InvalidRequestError, match="first document in its folder"):
        boundaries.join_to_previous(document=batch.documents.get(scan__path="a/1b/1.png"))
    boundaries.split_document(document=joined, before=2)
    assert batch.documents.count() == 3


def test_split_at_former_join_restores_types_and_history(add_document, user):
    first, second = add_document("1.tif", confirmed=True), add_document("2.tif")
    joined = boundaries.join_to_previous(document=second)
    decisions.confirm_type(
        document=joined, doc_type=first.collection.types.get(name="minutes"), by=user
    )
    assert [decision.doc_type.name for decision in history.get_decision_history(joined)] == [
        "minutes",
        "letter",
    ]
    parts = boundaries.split_document(document=joined, before=2)
    assert [(part, part.status) for part in parts] == [(first, "confirmed"), (second, "unsorted")]


def test_join_and_split_propagate_restriction_and_title(add_document):
    first, second = add_document("1.tif"), add_document("2.tif")
    metadata.update_metadata(document=second, restricted=True, title="Secret")
    joined = boundaries.join_to_previous(document=second)
    assert (joined.restricted, joined.title) == (True, "Secret")
    with pytest.raises(InvalidRequestError, match="split or joined"):
        metadata.update_metadata(document=first, restricted=True)
    parts = boundaries.split_document(document=joined, before=2)
    assert [(part.restricted, part.title) for part in parts] == [(False, ""), (True, "Secret")]

    metadata.update_metadata(document=parts[1], restricted=False)
    joined = boundaries.join_to_previous(document=parts[1])
    metadata.update_metadata(document=joined, restricted=True)
    assert all(part.restricted for part in boundaries.split_document(document=joined, before=2))


@pytest.mark.parametrize("undo", [True, False])
def test_split_at_former_join_restores_each_flag(add_document, user, colleague, undo):
    first, second = add_document("1.png"), add_document("2.png")
    flags.set_flag(document=first, note="torn", by=user)
    flags.set_flag(document=second, note="faded", by=colleague)
    joined = boundaries.join_to_previous(document=second)
    assert joined.note == "torn; faded"
    parts = boundaries.split_document(document=joined, before=2, undo=undo)
    assert [(part.note, part.flagged_by) for part in parts] == [
        ("torn", user),
        ("faded", colleague),
    ]


def test_undo_join_leaves_no_manual_boundary(joined):
    parts = boundaries.split_document(document=joined, before=2, undo=True)
    assert [part.has_manual_boundaries for part in parts] == [False, False]
    assert set(Page.objects.values_list("starts_document", flat=True)) == {None}


@pytest.mark.parametrize(
    ("change", "reason"),
    [("confirm", "colleague has since confirmed"), ("describe", "described"), ("flag", "flag")],
)
def test_undo_split_refuses_changed_document(joined, api_client, colleague, change, reason):
    _, part = boundaries.split_document(document=joined, before=2)
    if change == "confirm":
        decisions.confirm_type(document=part, doc_type=part.collection.types.first(), by=colleague)
    elif change == "describe":
        metadata.update_metadata(document=part, title="Deed", by=colleague)
    else:
        flags.set_flag(document=part, note="torn", by=colleague)
    url = f"/api/collections/{part.collection.uuid}/documents/{part.uuid}/join/"
    response = api_client.post(url, {"undo": True})
    assert response.status_code == 409
    assert reason in response.json()["detail"]
    assert part.collection.documents.count() == 2


def test_undo_split_succeeds_after_later_decision_is_undone(joined, user):
    _, part = boundaries.split_document(document=joined, before=2)
    decision = decisions.confirm_type(
        document=part, doc_type=part.collection.types.first(), by=user
    )
    decisions.undo_decision(decision=decision, by=user)
    assert boundaries.join_to_previous(document=part, undo=True) == joined


def test_undo_split_refuses_after_another_join(joined, add_document):
    boundaries.split_document(document=joined, before=2)
    other = boundaries.join_to_previous(document=add_document("3.png"))
    with pytest.raises(ConflictError, match="again since"):
        boundaries.join_to_previous(document=other, undo=True)


def test_undo_join_restores_audited_acceptance(trained_collection, batch):
    Prediction.objects.update(accepted=True)
    audit = audits.start_audit(batch=batch)
    joined = boundaries.join_to_previous(document=batch.documents.get(scan__path="new/minutes.png"))
    parts = boundaries.split_document(document=joined, before=2, undo=True)
    assert [(part.status, part.prediction.audit) for part in parts] == [
        ("auto-accepted", audit)
    ] * 2
