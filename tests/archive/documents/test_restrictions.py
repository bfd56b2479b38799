"""Restrictions, which apply to every duplicate of a scan and survive its deletion."""

import json
from random import Random
from types import SimpleNamespace
from uuid import uuid4

import pytest

from archive.documents import boundaries, collections, restrictions
from archive.errors import ConflictError, InvalidRequestError
from archive.maintenance import trash
from archive.models import Document, Scan
from tests.support.ocr_engines import CrashingEngine, register_ocr_engine
from tests.support.scans import draw_page, encode_pages, make_page
from tests.support.validation import parse_csv


class EmptyTextEngine(CrashingEngine):
    """An OCR engine that recognizes no words."""

    def read_words(self, image, *, is_single_block=False):
        return []


def set_restricted(document, restricted=True, action=None):
    return restrictions.set_restricted(
        collection=document.collection,
        documents=Document.all_objects.filter(pk=document.pk),
        restricted=restricted,
        by=None,
        action=action,
    )


def get_restricted_paths(collection):
    return sorted(collection.documents.filter(restricted=True).values_list("scan__path", flat=True))


@pytest.fixture
def duplicates(add_document):
    """Two documents whose scans have the same hash. The batch also has an unrelated one."""
    original, duplicate, _ = (add_document(path) for path in ("a.png", "b.png", "c.png"))
    Scan.objects.filter(pk=duplicate.scan_id).update(sha256=original.scan.sha256)
    return original, duplicate


def test_restriction_covers_duplicate_in_exports(collection, duplicates, export_collection):
    assert set(set_restricted(duplicates[0])) == {document.uuid for document in duplicates}
    lines = map(json.loads, export_collection("jsonl").splitlines())
    assert [row["restricted"] for row in lines] == [True, True, False]
    items = [row for row in parse_csv(export_collection("atom")) if row["title"].endswith(".png")]
    assert [bool(row["accessConditions"]) for row in items] == [True, True, False]
    set_restricted(duplicates[1], False)
    assert get_restricted_paths(collection) == []


def test_restriction_survives_purge(
    collection, batch, receive_scan, run_jobs, disable_auto_retrain, monkeypatch
):
    register_ocr_engine(monkeypatch, EmptyTextEngine)
    encoder = SimpleNamespace(embed_pages=lambda images: [make_page("letter", 0).embedding])
    monkeypatch.setattr("classifier.reading.reader.get_encoder", lambda: encoder)
    content = encode_pages(draw_page("letter"))
    scan, _ = receive_scan("a.png", content)
    run_jobs()
    set_restricted(scan.documents.get())
    trash.trash_scans(collection=collection, scans=batch.scans.all())
    trash.empty_trash(collection=collection)
    run_jobs()
    assert not Scan.objects.exists()
    receive_scan("b.png", content)
    receive_scan("c.png", encode_pages(draw_page("invoice")))
    run_jobs()
    assert get_restricted_paths(collection) == ["b.png"]


def test_restriction_covers_trashed_duplicate(collection, batch, duplicates):
    [item] = trash.trash_scans(collection=collection, scans=batch.scans.filter(path="b.png"))
    set_restricted(duplicates[0])
    trash.restore_item(item=item)
    assert get_restricted_paths(collection) == ["a.png", "b.png"]


def test_restriction_stays_within_its_collection(duplicates, add_document):
    other = collections.ensure_collection(name="Other")
    duplicate = add_document("d.png", batch=collections.ensure_batch(collection=other, name="box"))
    Scan.objects.filter(pk=duplicate.scan_id).update(sha256=duplicates[0].scan.sha256)
    assert len(set_restricted(duplicates[0])) == 2
    assert get_restricted_paths(other) == []


def test_undo_restriction_refuses_after_later_restriction(collection, duplicates):
    action = uuid4()
    set_restricted(duplicates[0], action=action)
    set_restricted(duplicates[1])
    with pytest.raises(ConflictError, match="restricted again"):
        restrictions.undo_restriction(collection=collection, action=action, by=None)
    assert get_restricted_paths(collection) == ["a.png", "b.png"]


def test_restriction_api_is_idempotent(api_client, collection, duplicates):
    url = f"/api/collections/{collection.uuid}/documents/"
    body = {"documents": [duplicates[0].uuid], "restricted": True, "action": str(uuid4())}
    first, second = (
        api_client.post(f"{url}restrict/", body, format="json").json() for _ in range(2)
    )
    assert (len(first["changed"]), second) == (2, first)
    for _ in range(2):
        assert api_client.post(f"{url}undo/", {"action": first["action"]}).status_code == 200
        assert get_restricted_paths(collection) == []


@pytest.mark.parametrize("seed", range(4))
def test_undo_restores_state_after_random_changes(collection, add_document, duplicates, seed):
    for path in ("d.png", "e.png"):
        add_document(path)
    rng = Random(seed)

    def get_state():
        return set(collection.documents.values_list("pk", "restricted"))

    for _ in range(12):
        initial_state = get_state()
        document = rng.choice(list(collection.documents.in_original_order()))
        page = rng.choice(list(document.pages.all()))
        action = uuid4()
        starts = page != document.pages.first()
        is_boundary_change = rng.random() < 0.5
        try:
            if is_boundary_change:
                boundaries.set_boundary(page=page, starts=starts)
            else:
                set_restricted(document, not document.restricted, action)
        except InvalidRequestError:
            continue
        assert get_state() != initial_state
        if rng.random() < 0.5:
            continue
        if is_boundary_change:
            boundaries.set_boundary(page=page, starts=not starts, undo=True)
        else:
            restrictions.undo_restriction(collection=collection, action=action, by=None)
        assert get_state() == initial_state
