"""The endpoints under `documents/`."""

from uuid import uuid4

from archive.models import Document, PageContent
from archive.models.accounts import Role
from archive.review import decisions


def test_list_has_bounded_query_count(
    trained_collection, collection_api, django_assert_max_num_queries
):
    with django_assert_max_num_queries(8):
        assert collection_api.get("documents/").json()["count"] == 12


def test_quick_search_is_truncated_and_reports_it(collection_api, add_document, monkeypatch):
    monkeypatch.setattr("archive.search.filters.MAX_QUICK_RESULTS", 2)
    for index in range(3):
        add_document(f"{index}.png", page_text="harbour dues")
    full_result = collection_api.get("documents/", q="harbour").json()
    quick_result = collection_api.get("documents/", q="harbour", quick="true").json()
    assert (full_result["count"], full_result["complete"]) == (3, True)
    assert (quick_result["count"], quick_result["complete"]) == (2, False)


def test_retrieve_returns_type_and_suggested_date(collection_api, add_document):
    document = add_document("a.png", confirmed=True, page_text="Written on 17 April 1923")
    body = collection_api.get(f"documents/{document.uuid}/").json()
    assert (body["path"], body["type"], body["status"]) == ("a.png", "letter", "confirmed")
    assert body["scores"] == {"letter": 1.0}
    assert body["suggested_date"] == "1923-04-17"


def test_flag_removes_document_from_queue(collection_api, add_document):
    path = f"documents/{add_document('a.png').uuid}/"
    for note, expected_queue in (("Torn?", []), (None, ["a.png"])):
        assert collection_api.patch(path, flag=note).json()["flag"] == note
        assert collection_api.list_values("documents/queue/", "path") == expected_queue


def test_reviewer_may_flag_but_not_edit_metadata(collection_api, create_member_api, add_document):
    path = f"documents/{add_document('a.png').uuid}/"
    reviewer_api = create_member_api(Role.REVIEWER)
    assert reviewer_api.patch(path, title="Deed", flag="Torn").status_code == 403
    body = collection_api.get(path).json()
    assert (body["title"], body["flag"]) == ("", None)

    action_id = str(uuid4())
    assert reviewer_api.patch(path, flag="Torn", action=action_id).json()["flag"] == "Torn"
    assert reviewer_api.post("documents/undo/", action=action_id).json() == {"action": action_id}
    body = collection_api.patch(path, title="Deed").json()
    assert (body["title"], body["flag"]) == ("Deed", None)


def test_restriction_is_undone_by_archivist_only(collection_api, create_member_api, add_document):
    document = add_document("a.png")
    add_document("b.png")
    result = collection_api.post(
        "documents/restrict/", documents=[document.uuid], restricted=True
    ).json()
    assert result["changed"] == [str(document.uuid)]
    response = create_member_api(Role.REVIEWER).post("documents/undo/", action=result["action"])
    assert response.status_code == 403
    assert collection_api.list_values("documents/", "restricted") == [True, False]
    collection_api.post("documents/undo/", action=result["action"])
    assert collection_api.list_values("documents/", "restricted") == [False, False]


def test_take_hides_leased_document_from_other_reviewer(
    collection_api, create_member_api, add_document
):
    add_document("a.png")
    add_document("b.png")
    [leased_document] = collection_api.post("documents/take/", count=1).json()
    [queued_path] = create_member_api(Role.REVIEWER).list_values("documents/queue/", "path")
    assert {leased_document["path"], queued_path} == {"a.png", "b.png"}


def test_history_lists_latest_decision_first(collection_api, add_document, types, user):
    document = add_document("a.png", confirmed=True)
    decisions.confirm_type(document=document, doc_type=types["invoice"], by=user)
    history = collection_api.get(f"documents/{document.uuid}/history/").json()
    assert [(decision["type"], decision["by"]) for decision in history] == [
        (str(types["invoice"].uuid), "archivist"),
        (str(types["letter"].uuid), None),
    ]


def test_split_reverses_join(collection_api, add_document):
    add_document("a.png")
    second_document = add_document("b.png")
    [joined] = collection_api.post(f"documents/{second_document.uuid}/join/").json()
    assert (joined["path"], joined["last_path"]) == ("a.png", "b.png")
    parts = collection_api.post(f"documents/{joined['document_id']}/split/", before=2).json()
    assert [(part["path"], part["last_path"]) for part in parts] == [
        ("a.png", "a.png"),
        ("b.png", "b.png"),
    ]


def test_doubtful_lists_label_errors(trained_collection, collection_api, types):
    document = trained_collection.documents.get(scan__path="letter/0.png")
    label_error = [document.decision_id, str(types["invoice"].uuid), 0.9]
    trained_collection.versions.update(label_errors=[label_error])
    [row] = collection_api.get("documents/doubtful/").json()
    assert (row["path"], row["type"]) == ("letter/0.png", "letter")
    assert (row["likelier"], row["probability"]) == ("invoice", 0.9)


def test_duplicates_reports_conflicting_types(collection_api, add_document):
    original = add_document("a.png", "letter", confirmed=True)
    duplicate = add_document("b.png", "invoice", confirmed=True)
    add_document("c.png", "minutes")
    content = original.pages.get().content
    PageContent.objects.filter(page__document=duplicate).update(
        text=content.text, fingerprint=content.fingerprint
    )
    Document.objects.filter(pk=duplicate.pk).update(
        text_hash=original.text_hash, fingerprint=original.fingerprint
    )
    [group] = collection_api.get("documents/duplicates/").json()["results"]
    assert [document["path"] for document in group["documents"]] == ["a.png", "b.png"]
    assert group["disagree"] is True
