"""Requesting and cancelling a model version."""

import pytest

from archive.classification import versions
from archive.errors import InvalidRequestError
from archive.models import ModelVersion, User
from archive.models.accounts import Role


@pytest.fixture
def trainable_collection(collection, add_documents):
    add_documents(2, confirmed=True)
    return collection


@pytest.fixture
def reviewer_api(api_client, trainable_collection):
    reviewer = User.objects.create_user("reviewer")
    trainable_collection.members.create(user=reviewer, role=Role.REVIEWER)
    api_client.force_authenticate(reviewer)
    return api_client


@pytest.mark.parametrize(
    ("options", "message"),
    [({"epochs": 0}, "Epochs"), ({"speed": 1}, "no training option “speed”")],
)
def test_request_training_names_invalid_option(trainable_collection, options, message):
    with pytest.raises(InvalidRequestError, match=message):
        versions.request_training(collection=trainable_collection, options=options)


def test_cancel_is_allowed_for_reviewer_and_idempotent(reviewer_api, collection):
    url = f"/api/collections/{collection.uuid}/versions/"
    cancel_url = f"{url}{reviewer_api.post(url).json()['id']}/cancel/"
    states = [reviewer_api.post(cancel_url).json().get("state") for _ in range(2)]
    assert states == ["cancelled", "cancelled"]


def test_cancel_of_other_recipe_requires_archivist(reviewer_api, collection):
    version = versions.request_training(collection=collection, recipe="bow-1k")
    cancel_url = f"/api/collections/{collection.uuid}/versions/{version.uuid}/cancel/"
    assert reviewer_api.post(cancel_url).status_code == 403
    collection.members.update(role=Role.ARCHIVIST)
    assert reviewer_api.post(cancel_url).status_code == 200


def test_cancel_rejects_finished_version(trainable_collection):
    version = versions.request_training(collection=trainable_collection)
    trainable_collection.versions.update(state=ModelVersion.State.DONE)
    with pytest.raises(InvalidRequestError, match=r"^Version 1 has finished already\.$"):
        versions.cancel_training(version=version)
