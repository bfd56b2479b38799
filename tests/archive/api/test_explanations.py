"""The endpoints under `explanations/`."""

from archive.models import Explanation


def test_explanation_is_requested_and_polled(trained_collection, collection_api, types):
    document = trained_collection.documents.get(scan__path="new/letter.png")
    explanation = collection_api.post("explanations/", document=document.uuid).json()
    assert (explanation["type"], explanation["done"]) == ("letter", False)
    assert explanation["overlay"] is None

    Explanation.objects.update(overlay=b"png")
    body = collection_api.get(f"explanations/{explanation['id']}/").json()
    assert body["overlay"] == "data:image/png;base64,cG5n"

    collection_api.post("explanations/", document=document.uuid, type=types["invoice"].uuid)
    assert collection_api.list_values("explanations/", "type") == ["letter", "invoice"]


def test_create_rejects_page_out_of_range(collection_api, add_document):
    response = collection_api.post("explanations/", document=add_document("a.png").uuid, page=2)
    assert response.json() == {"detail": "The document has no such page."}
