"""Adding members to a collection, and changing their roles."""

import pytest

from archive.models import User
from archive.models.accounts import Role


@pytest.fixture
def members_url(collection):
    collection.members.create(user=User.objects.create_user("reader"), role=Role.READER)
    return f"/api/collections/{collection.uuid}/members/"


def test_add_member_keeps_existing_role(api_client, collection, members_url):
    response = api_client.post(members_url, {"username": "READER", "role": Role.ADMINISTRATOR})
    assert (response.status_code, collection.members.get().role) == (409, Role.READER)
    assert (
        api_client.post(members_url, {"username": "reader", "role": Role.READER}).status_code == 201
    )


def test_update_member_changes_only_given_fields(api_client, members_url):
    def patch_member(**fields):
        member = api_client.patch(f"{members_url}reader/", fields).json()
        return member.get("role"), member.get("may_see_restricted")

    assert patch_member(may_see_restricted=True) == (Role.READER, True)
    assert patch_member(role=Role.READER) == (Role.READER, True)
    patch_member(role=Role.REVIEWER)
    assert patch_member(role=Role.READER) == (Role.READER, False)


def test_add_member_stores_restricted_access(api_client, collection, members_url):
    api_client.post(members_url, {"username": "trusted", "role": 1, "may_see_restricted": True})
    api_client.post(members_url, {"username": "visitor", "role": 1})
    assert collection.members.get(may_see_restricted=True).user.username == "trusted"


def test_update_member_refuses_own_role(api_client, collection, members_url):
    collection.members.update(role=Role.ADMINISTRATOR)
    api_client.force_authenticate(collection.members.get().user)
    assert api_client.patch(f"{members_url}reader/", {"role": Role.READER}).status_code == 400
