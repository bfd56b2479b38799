"""The endpoints under `pages/`."""

import io

from PIL import Image
from rest_framework.pagination import PageNumberPagination

from archive.documents import collections
from archive.models import PageContent
from archive.models.accounts import Role
from tests.support.scans import draw_page, encode_pages


def test_list_paginates_across_batches(
    collection_api, create_member_api, collection, add_document, monkeypatch
):
    monkeypatch.setattr(PageNumberPagination, "page_size", 2)
    second_batch = collections.ensure_batch(collection=collection, name="box 2")
    first_document, *_ = [add_document(f"a{index}.png") for index in range(3)]
    for index in range(3):
        add_document(f"b{index}.png", batch=second_batch)

    def list_paths(client, **query):
        return client.list_values("pages/", "path", **query)

    assert [list_paths(collection_api, page=number) for number in (1, 2, 3)] == [
        ["a0.png", "a1.png"],
        ["a2.png", "b0.png"],
        ["b1.png", "b2.png"],
    ]
    assert list_paths(collection_api, batch=second_batch.uuid) == ["b0.png", "b1.png"]
    assert list_paths(collection_api, document=first_document.uuid) == ["a0.png"]

    collection_api.patch(f"documents/{first_document.uuid}/", restricted=True)
    reader_api = create_member_api(Role.READER)
    assert [list_paths(reader_api, page=number) for number in (1, 2, 3)] == [
        ["a1.png", "a2.png"],
        ["b0.png", "b1.png"],
        ["b2.png"],
    ]


def test_retrieve_returns_boxes_of_matching_words(collection_api, add_document):
    page = add_document("a.png", page_text="harbour dues").pages.get()
    PageContent.objects.update(
        words=[["harbour", 0, 95, 0.1, 0.2, 0.3, 0.05], ["dues", 0, 90, 0.5, 0.2, 0.2, 0.05]]
    )
    body = collection_api.get(f"pages/{page.uuid}/").json()
    assert (body["text"], body["hits"]) == ("harbour dues", [])
    [hit] = collection_api.get(f"pages/{page.uuid}/", q="dues").json()["hits"]
    assert (hit["text"], hit["left"], hit["width"]) == ("dues", 0.5, 0.2)


def test_boundary_joins_and_splits_documents(collection_api, add_document):
    add_document("a.png")
    path = f"pages/{add_document('b.png').pages.get().uuid}/boundary/"
    page = collection_api.post(path, starts=False).json()
    assert collection_api.list_values("documents/", "document_id") == [page["document"]]
    collection_api.post(path, starts=True)
    assert collection_api.list_values("documents/", "path") == ["a.png", "b.png"]


def test_manual_rotation_applies_to_every_image_size(
    collection_api, receive_scan, run_jobs, stub_encoder
):
    scan, _ = receive_scan("a.png", encode_pages(draw_page("letter")))
    run_jobs()
    path = f"pages/{scan.pages.get().uuid}/"
    collection_api.patch(path, turn=90)
    assert collection_api.get(f"{path}full/").status_code == 202
    run_jobs()
    assert collection_api.get(path).json()["turn"] == 90
    for size in ("preview", "full"):
        content = collection_api.get(f"{path}{size}/").getvalue()
        assert Image.open(io.BytesIO(content)).size == (860, 620)
