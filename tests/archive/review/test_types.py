"""Creating, editing, merging, retiring, deleting and restoring document types."""

import pytest
from django.urls import reverse

from archive.classification import model_files
from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.maintenance import trash
from archive.models import Decision
from archive.review import decisions, types


@pytest.fixture
def types_url(collection):
    return f"/api/collections/{collection.uuid}/types/"


@pytest.fixture
def deed(collection):
    return collections.ensure_type(collection=collection, name="deed")


def get_type(collection, name):
    return collection.types.get(name=name)


def get_document_type_name(collection, path):
    return collection.documents.get(scan__path=path).doc_type.name


def list_type_names(api, types_url):
    return [doc_type["name"] for doc_type in api.get(types_url).json()["results"]]


def test_create_type_keeps_existing_description_and_retirement(api_client, collection):
    url = f"/api/collections/{collection.uuid}/types/"
    created = api_client.post(url, {"name": "Deed", "description": "Sealed"}).json()
    types.retire_type(doc_type=collection.types.get(normalized_name="deed"))
    existing = api_client.post(url, {"name": "deed", "description": "Typed"}).json()
    assert (existing["description"], existing["retired"]) == ("Sealed", True)
    assert (existing["id"], existing["new"], created["new"]) == (created["id"], False, True)


def test_rename_merge_and_restore_keep_decisions(trained_collection, run_jobs, train_model):
    before = list(Decision.objects.values())
    types.edit_type(
        doc_type=get_type(trained_collection, "letter"), name="Correspondence", description=""
    )
    types.merge_type(
        doc_type=get_type(trained_collection, "invoice"),
        into=get_type(trained_collection, "minutes"),
    )
    run_jobs()
    paths = ("letter/0.png", "invoice/0.png", "new/invoice.png")
    assert [get_document_type_name(trained_collection, path) for path in paths] == [
        "Correspondence",
        "minutes",
        "minutes",
    ]
    assert collections.ensure_type(collection=trained_collection, name="Invoice").name == "minutes"
    assert len(train_model().types) == 2
    types.restore_type(doc_type=get_type(trained_collection, "invoice"))
    train_model()
    assert [get_document_type_name(trained_collection, path) for path in paths[1:]] == [
        "invoice",
        "invoice",
    ]
    assert list(Decision.objects.values()) == before


def test_retire_type_keeps_documents_and_stops_predictions(trained_collection, run_jobs):
    types.retire_type(doc_type=get_type(trained_collection, "invoice"))
    run_jobs()
    assert get_document_type_name(trained_collection, "invoice/0.png") == "invoice"
    document = trained_collection.documents.get(scan__path="new/invoice.png")
    assert document.doc_type.name != "invoice"
    assert document.confidence < 0.5


def test_types_reject_duplicate_name_and_merge_cycle(collection):
    letter, invoice = get_type(collection, "letter"), get_type(collection, "invoice")
    with pytest.raises(InvalidRequestError, match="Merge the two"):
        types.edit_type(doc_type=letter, name="INVOICE", description="")
    types.merge_type(doc_type=letter, into=invoice)
    with pytest.raises(InvalidRequestError, match="in use"):
        types.merge_type(doc_type=invoice, into=letter)
    types.edit_type(doc_type=invoice, name="Letter", description="")
    assert collections.ensure_type(collection=collection, name="letter") == invoice


def test_types_api_edits_merges_and_restores(api_client, collection, types_url):
    created = api_client.post(types_url, {"name": "S4", "description": "a map"}).json()
    assert (
        api_client.patch(f"{types_url}{created['id']}/", {"name": "Map"}).json()["description"]
        == "a map"
    )
    target_id = str(get_type(collection, "letter").uuid)
    assert (
        api_client.post(f"{types_url}{created['id']}/merge/", {"into": target_id}).json()[
            "merged_into"
        ]
        == target_id
    )
    assert not api_client.post(f"{types_url}{created['id']}/restore/").json()["retired"]


def test_delete_type_keeps_model_version_usable(
    api_client,
    client,
    user,
    deed,
    trained_collection,
    types_url,
    add_document,
    run_jobs,
    export_collection,
):
    version = trained_collection.active_version
    assert str(deed.uuid) in version.types
    assert api_client.delete(f"{types_url}{deed.uuid}/").status_code == 204
    assert list_type_names(api_client, types_url) == ["invoice", "letter", "minutes"]
    assert b"letter" in export_collection("jsonl")
    document = add_document("later.png", "invoice")
    run_jobs()
    assert document.prediction.doc_type.name == "invoice"
    assert b"deed" not in export_collection("jsonl")
    assert model_files.export_model(version=version)
    client.force_login(user)
    for url_name in ("model", "review", "check-labels", "documents", "types"):
        assert client.get(reverse(url_name, args=[trained_collection.uuid])).status_code == 200


def test_delete_type_frees_its_name(api_client, deed, types_url):
    api_client.delete(f"{types_url}{deed.uuid}/")
    created = api_client.post(types_url, {"name": "deed"}).json()
    assert created["id"] != str(deed.uuid)
    assert not created["retired"]


@pytest.mark.parametrize("usage", ["confirmed", "trashed", "merge target", "upload", "blank"])
def test_delete_type_refuses_used_type(api_client, collection, deed, types_url, request, usage):
    if usage in ("confirmed", "trashed"):
        document = request.getfixturevalue("add_document")("a.png")
        decisions.confirm_type(document=document, doc_type=deed, by=None)
        if usage == "trashed":
            trash.trash_batch(batch=document.batch)
    elif usage == "merge target":
        types.merge_type(doc_type=collection.types.get(normalized_name="letter"), into=deed)
    elif usage == "upload":
        request.getfixturevalue("receive_scan")("a.png", b"unread", label="deed")
    else:
        collection.blank_type = deed
        collection.save()
    assert api_client.delete(f"{types_url}{deed.uuid}/").status_code == 400
    assert "deed" in list_type_names(api_client, types_url)


def test_deleted_type_is_listed_once_an_undo_reapplies_it(
    api_client, collection, deed, types_url, add_document
):
    document = add_document("a.png")
    decisions_url = f"/api/collections/{collection.uuid}/decisions/"
    for doc_type in (deed, collection.types.get(normalized_name="letter")):
        decision = api_client.post(
            decisions_url, {"document": document.uuid, "type": doc_type.uuid}
        )
    assert api_client.delete(f"{types_url}{deed.uuid}/").status_code == 204
    assert "deed" not in list_type_names(api_client, types_url)
    api_client.post(f"{decisions_url}{decision.json()['id']}/undo/")
    assert "deed" in list_type_names(api_client, types_url)
