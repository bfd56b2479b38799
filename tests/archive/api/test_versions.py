"""The endpoints under `versions/`."""

from django.core.files.uploadedfile import SimpleUploadedFile

from archive.models.accounts import Role


def test_reviewer_may_retrain_but_not_configure(collection_api, create_member_api, add_document):
    add_document("a.png")
    reviewer_api = create_member_api(Role.REVIEWER)
    for body in ({"recipe": "text"}, {"options": {}}, {"use_anyway": True}):
        assert reviewer_api.post("versions/", **body).status_code == 403
    assert collection_api.list_values("versions/", "id") == []
    version = reviewer_api.post("versions/").json()
    assert (version["number"], version["state"], version["in_use"]) == (1, "queued", False)
    assert reviewer_api.post(f"versions/{version['id']}/cancel/").json()["state"] == "cancelled"


def test_create_rejects_options_that_are_no_object(collection_api):
    response = collection_api.post("versions/", options=[1])
    assert response.json() == {"options": ["This must be a JSON object."]}


def test_start_queues_version_that_awaits_confirmation(collection_api, collection, add_document):
    add_document("a.png")
    path = f"versions/{collection_api.post('versions/', ask_first=True).json()['id']}/start/"
    assert "not waiting" in collection_api.post(path).json()["detail"]
    collection.jobs.all().delete()
    collection.versions.update(state="asking")
    assert collection_api.post(path).json()["state"] == "queued"
    assert collection.versions.get().jobs.count() == 1


def test_model_file_is_imported_and_previous_version_reactivated(
    trained_collection, collection_api, run_jobs
):
    first_path = f"versions/{trained_collection.active_version.uuid}/"
    file = SimpleUploadedFile("model", collection_api.get(f"{first_path}file/").getvalue())
    assert collection_api.post_multipart("versions/import/", file=file).json()["number"] == 2
    run_jobs()
    assert collection_api.list_values("versions/", "in_use") == [True, False]
    collection_api.post(f"{first_path}use/")
    run_jobs()
    assert collection_api.get(first_path).json()["in_use"] is True
