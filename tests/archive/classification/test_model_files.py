"""Export and import of model files."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from archive.classification import model_files
from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.models.accounts import Role
from classifier.model import Model
from tests.support.scans import WORDS


def test_import_model_matches_types_by_name(trained_collection, add_document, run_jobs):
    content = model_files.export_model(version=trained_collection.active_version)
    assert sorted(Model.from_bytes(content).types) == sorted(WORDS)
    target = collections.ensure_collection(name="target")
    collections.ensure_type(collection=target, name="Invoice")
    add_document("a.png", "invoice", batch=collections.ensure_batch(collection=target, name="b"))

    model_files.import_model(collection=target, file=io.BytesIO(content))
    run_jobs()
    assert target.documents.get().doc_type.name == "Invoice"
    assert target.types.count() == 3

    with pytest.raises(InvalidRequestError, match="no Pigeonhole model"):
        model_files.import_model(collection=target, file=io.BytesIO(content[:-100]))


def test_model_export_and_import_require_administrator(
    trained_collection, api_client, client, user
):
    version = trained_collection.active_version
    content = model_files.export_model(version=version)
    versions_url = f"/api/collections/{trained_collection.uuid}/versions"
    user.is_staff = False
    user.save()
    user.memberships.create(collection=trained_collection, role=Role.ARCHIVIST)
    client.force_login(user)

    def get_status_codes():
        responses = [
            api_client.get(f"{versions_url}/{version.uuid}/file/"),
            api_client.post(
                f"{versions_url}/import/", {"file": SimpleUploadedFile("model", content)}
            ),
            client.get(reverse("export-model", args=[trained_collection.uuid, version.number])),
            client.post(reverse("import-model", args=[trained_collection.uuid])),
        ]
        return [response.status_code for response in responses]

    assert get_status_codes() == [403] * 4
    user.memberships.update(role=Role.ADMINISTRATOR)
    assert get_status_codes() == [200, 201, 200, 302]
