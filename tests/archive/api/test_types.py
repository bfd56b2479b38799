"""The endpoints under `types/`."""


def test_type_is_created_once_renamed_and_deleted(collection_api):
    first = collection_api.post("types/", name="Deed", description="A conveyance").json()
    assert (first["name"], first["description"], first["new"]) == ("Deed", "A conveyance", True)
    assert collection_api.post("types/", name="deed").json() == first | {"new": False}
    path = f"types/{first['id']}/"
    collection_api.patch(path, name="Will")
    assert collection_api.get(path).json()["name"] == "Will"
    collection_api.delete(path)
    assert set(collection_api.list_values("types/", "name")) == {"invoice", "letter", "minutes"}


def test_restore_reverses_merge(collection_api, add_document, types):
    add_document("a.png", "letter", confirmed=True)
    path = f"types/{types['letter'].uuid}/"
    target_uuid = str(types["invoice"].uuid)
    assert (
        collection_api.post(f"{path}merge/", into=target_uuid).json()["merged_into"] == target_uuid
    )
    assert collection_api.list_values("documents/", "type") == ["invoice"]
    assert collection_api.post(f"{path}restore/").json()["merged_into"] is None
    assert collection_api.list_values("documents/", "type") == ["letter"]


def test_restore_reverses_retirement(collection_api, types):
    path = f"types/{types['letter'].uuid}/"
    assert collection_api.post(f"{path}retire/").json()["retired"] is True
    assert collection_api.post(f"{path}restore/").json()["retired"] is False
