"""The endpoints under `exports/`."""


def test_export_is_written_downloaded_and_deleted(
    collection_api, add_document, run_jobs, disable_auto_retrain
):
    add_document("confirmed.png", confirmed=True)
    add_document("unsorted.png")
    export = collection_api.post("exports/", format="csv", filters={"status": "confirmed"}).json()
    assert (export["format"], export["state"]) == ("csv", "waiting")
    run_jobs()
    path = f"exports/{export['id']}/"
    assert collection_api.get(path).json()["state"] == "done"
    _header, row = collection_api.get(f"{path}file/").getvalue().splitlines()
    assert b"confirmed.png" in row

    assert collection_api.list_values("exports/", "id") == [export["id"]]
    collection_api.delete(path)
    assert collection_api.list_values("exports/", "id") == []
