"""Document filters, the result limit of a quick search, and similarity search."""

from archive.documents import collections


def test_filters_combine(trained_collection, find_paths, add_document):
    other_batch = collections.ensure_batch(collection=trained_collection, name="other")
    add_document("New/x.png", batch=other_batch)
    letter = trained_collection.types.get(name="letter").uuid
    assert find_paths(type=letter, status="suggested") == ["new/letter.png"]
    assert find_paths(batch=other_batch.uuid) == find_paths(folder="New") == ["New/x.png"]
    assert len(find_paths(min_confidence=1)) == 9
    assert find_paths(max_confidence=0.9999, q="minutes") == ["new/minutes.png"]


def test_like_filter_ranks_same_type_first(trained_collection, find_paths):
    reference = trained_collection.documents.get(scan__path="new/invoice.png")
    assert sorted(find_paths(like=reference.uuid)[:3]) == [
        f"invoice/{index}.png" for index in range(3)
    ]


def test_quick_search_reports_truncation_and_can_list_all(
    trained_collection, user, client, monkeypatch
):
    monkeypatch.setattr("archive.search.filters.MAX_QUICK_RESULTS", 5)
    client.force_login(user)
    url = f"/collections/{trained_collection.uuid}/documents/?q="
    assert "More than 5 documents" in client.get(f"{url}png").text
    assert "<h1>12 documents" in client.get(f"{url}png&all=1").text
    assert "<h1>3 documents" in client.get(f"{url}png+new").text


def test_quick_search_lists_in_original_order(collection, add_document, api_client):
    later = collections.ensure_batch(collection=collection, name="later")
    add_document("1.png", batch=later)
    for name in ("10.png", "b/1.png", "9.png"):
        add_document(name)
    response = api_client.get(
        f"/api/collections/{collection.uuid}/documents/?quick=true&q=png"
    ).json()
    assert [row["path"] for row in response["results"]] == ["9.png", "10.png", "b/1.png", "1.png"]
