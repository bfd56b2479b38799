"""First accounts, password links, login throttling and API tokens."""

from django.test import Client
from django.urls import reverse

from archive.accounts import permissions, users
from archive.models import User
from archive.models.accounts import Role

PASSWORD = "tall grey shelf"


def test_first_account_link_works_once(client, db):
    url = reverse("first-account", args=[users.get_first_account_token()])
    assert "Make the first account" in client.get(url).text
    data = {"username": "first", "password1": PASSWORD, "password2": PASSWORD}
    client.post(reverse("first-account", args=["invalid"]), data)
    assert not User.objects.exists()
    assert client.post(url, data).url == "/"
    client.logout()
    assert client.post(url, {**data, "username": "second"}).url == "/sign-in/"
    assert User.objects.get().username == "first"


def test_password_link_works_once(client, user, collection):
    arguments = {"collection": collection, "role": Role.READER, "by": user}
    _, url = permissions.add_member(username="kim", **arguments)
    form_url = client.get(url).url
    assert "Choose a password for kim" in client.get(form_url).text
    data = dict.fromkeys(("new_password1", "new_password2"), PASSWORD)
    assert "Town archive" in client.post(form_url, data, follow=True).text
    assert "no longer works" in Client().get(url, follow=True).text
    _, url = permissions.add_member(username="KIM", **arguments)
    assert url == ""


def test_sign_in_is_throttled_per_ip_address(client, user):
    def sign_in(password, ip_address="127.0.0.1"):
        data = {"username": "archivist", "password": password}
        return client.post(reverse("sign-in"), data, REMOTE_ADDR=ip_address).status_code

    assert [sign_in("incorrect") for _ in range(6)] == [200] * 5 + [429]
    assert (sign_in("a long password"), sign_in("a long password", "127.0.0.2")) == (429, 302)


def test_api_rejects_revoked_token_and_inactive_account(client, user):
    member = User.objects.create_user("kim")
    for revoke_access in (
        users.revoke_api_token,
        lambda user: users.set_rights(user=user, by=None, is_active=False),
    ):
        headers = {"Authorization": f"Token {users.create_api_token(user=member)}"}
        assert client.get("/api/collections/", headers=headers).status_code == 200
        revoke_access(user=member)
        assert client.get("/api/collections/", headers=headers).status_code == 401
