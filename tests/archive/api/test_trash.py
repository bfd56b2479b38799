"""The endpoints under `bin/` and `/api/deleted-collections/`."""

from archive.models import Collection, Scan


def test_deleted_documents_and_scans_are_restored(collection_api, add_document):
    first, second, _third = (add_document(f"{stem}.png") for stem in "abc")
    [item] = collection_api.post("bin/add/", documents=[first.uuid]).json()
    assert item["files"] == 1
    assert collection_api.get(f"bin/{item['id']}/").json() == item
    collection_api.post("bin/add/", scans=[second.scan.uuid])
    assert collection_api.list_values("documents/", "path") == ["c.png"]

    item_ids = collection_api.list_values("bin/", "id")
    assert collection_api.post("bin/restore/", items=item_ids).status_code == 200
    assert collection_api.list_values("documents/", "path") == ["a.png", "b.png", "c.png"]


def test_empty_purges_listed_items_only(collection_api, receive_scan, collection, run_jobs):
    scans = [receive_scan(f"{stem}.png", stem.encode())[0] for stem in "ab"]
    collection.jobs.all().delete()
    [first_item], [second_item] = (
        collection_api.post("bin/add/", scans=[scan.uuid]).json() for scan in scans
    )
    assert "items" in collection_api.post("bin/empty/", item=first_item["id"]).json()
    collection_api.post("bin/empty/", items=[first_item])
    run_jobs()
    assert collection_api.list_values("bin/", "id") == [second_item["id"]]
    assert [scan.path for scan in Scan.objects.all()] == ["b.png"]


def test_deleted_collection_is_restored(api_client, collection, collection_api):
    collection_api.delete("")
    assert api_client.get("/api/collections/").json()["results"] == []
    [row] = api_client.get("/api/deleted-collections/").json()["results"]
    assert (row["id"], row["name"]) == (str(collection.uuid), "Town archive")
    url = f"/api/deleted-collections/{collection.uuid}/"
    assert api_client.get(url).json() == row
    api_client.post(f"{url}restore/")
    assert collection_api.get("").json()["name"] == "Town archive"


def test_purge_requires_current_deletion_time(api_client, collection, collection_api, run_jobs):
    collection_api.delete("")
    url = f"/api/deleted-collections/{collection.uuid}/"
    assert (
        api_client.delete(url, query_params={"binned": "2000-01-01T00:00:00Z"}).status_code == 409
    )
    api_client.delete(url, query_params={"binned": api_client.get(url).json()["binned"]})
    run_jobs()
    assert not Collection.all_objects.filter(pk=collection.pk).exists()
