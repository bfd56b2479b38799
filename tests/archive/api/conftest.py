"""Fixtures that the API's tests share."""

import pytest
from rest_framework.test import APIClient

from archive.models import User
from tests.support.reader_stubs import install_stub_encoder


class CollectionClient:
    """Sends requests to paths under one collection, with the keywords as query or JSON body."""

    def __init__(self, client, collection):
        self._client = client
        self._prefix = f"/api/collections/{collection.uuid}/"

    def get(self, path, /, **query):
        return self._client.get(self._prefix + path, query)

    def post(self, path, /, **body):
        return self._client.post(self._prefix + path, body, format="json")

    def patch(self, path, /, **body):
        return self._client.patch(self._prefix + path, body, format="json")

    def delete(self, path, /):
        return self._client.delete(self._prefix + path)

    def post_multipart(self, path, /, **body):
        """Send a multipart form, whose values may be files."""
        return self._client.post(self._prefix + path, body)

    def list_values(self, path, field_name, /, **query):
        """Return one field of every result on a page of a paginated list."""
        return [row[field_name] for row in self.get(path, **query).json()["results"]]


@pytest.fixture
def collection_api(api_client, collection):
    """A client of `collection`, authenticated as a staff user."""
    return CollectionClient(api_client, collection)


@pytest.fixture
def create_member_api(collection):
    """A factory for the client of a new member with a role."""

    def create_client(role):
        member = User.objects.create_user(f"member-{role.name.lower()}")
        collection.members.create(user=member, role=role)
        client = APIClient()
        client.force_authenticate(member)
        return CollectionClient(client, collection)

    return create_client


@pytest.fixture
def types(collection):
    """The collection's document types by name."""
    return {doc_type.name: doc_type for doc_type in collection.types.all()}


@pytest.fixture
def stub_encoder(monkeypatch, disable_auto_retrain):
    """Replace the encoder: every page has the embedding of a letter."""
    install_stub_encoder(monkeypatch)
