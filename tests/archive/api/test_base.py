"""What all endpoints share: authentication, collection scope and error responses."""

from rest_framework.authtoken.models import Token

from archive.documents import collections


def test_token_authenticates_request(client, user, collection):
    headers = {"Authorization": f"Token {Token.objects.create(user=user).key}"}
    response = client.get("/api/collections/", headers=headers)
    assert [row["name"] for row in response.json()["results"]] == ["Town archive"]
    assert client.get("/api/collections/").status_code == 401


def test_document_is_not_found_through_another_collection(api_client, collection_api, add_document):
    document = add_document("a.png")
    other_collection = collections.ensure_collection(name="other")
    doc_type = collections.ensure_type(collection=other_collection, name="letter")
    prefix = f"/api/collections/{other_collection.uuid}"
    assert collection_api.get(f"documents/{document.uuid}/").json()["path"] == "a.png"
    assert api_client.get(f"{prefix}/documents/{document.uuid}/").status_code == 404
    response = api_client.post(
        f"{prefix}/decisions/", {"document": document.uuid, "type": doc_type.uuid}
    )
    assert "has no such document" in response.json()["detail"]


def test_error_response_names_cause(api_client, collection, collection_api):
    assert "two types" in collection_api.post("versions/").json()["detail"]
    assert "status" in collection_api.get("documents/", status="maybe").json()
    assert "type" in collection_api.post("decisions/", document=collection.uuid, type=None).json()
    assert api_client.get("/api/collections/nonsense/types/").status_code == 404


def test_oversized_body_is_rejected_before_reading(api_client):
    response = api_client.post("/api/collections/", CONTENT_LENGTH=str(2**40))
    assert response.status_code == 413
