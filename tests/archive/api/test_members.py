"""The endpoints under `members/`."""

from archive.models import User
from archive.models.accounts import Role


def test_create_returns_password_link_for_new_account_only(collection_api):
    User.objects.create_user("lee")
    new_member = collection_api.post("members/", username="kim", role=Role.READER).json()
    existing_user = collection_api.post("members/", username="lee", role=Role.READER).json()
    assert new_member["password_link"].startswith("http://testserver/")
    assert existing_user["password_link"] == ""
    assert sorted(collection_api.list_values("members/", "username")) == ["kim", "lee"]


def test_role_changes_through_patch_only(collection_api):
    collection_api.post("members/", username="kim", role=Role.READER)
    assert collection_api.post("members/", username="kim", role=Role.REVIEWER).status_code == 409
    assert collection_api.get("members/kim/").json()["role"] == Role.READER
    assert collection_api.patch("members/kim/", role=Role.REVIEWER).json()["role"] == Role.REVIEWER


def test_destroy_removes_only_that_member(collection_api):
    for username in ("kim", "lee"):
        collection_api.post("members/", username=username, role=Role.READER)
    collection_api.delete("members/kim/")
    assert collection_api.list_values("members/", "username") == ["lee"]
