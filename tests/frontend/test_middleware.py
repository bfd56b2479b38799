"""Authentication, session expiry and host validation."""

from uuid import uuid4

import pytest
from django.urls import reverse

from archive.models import User
from frontend.middleware import ACCOUNT_HEADER
from tests.frontend.routes import iterate_routes


def test_every_route_requires_authentication(client, user):
    values = {"number": 1, "format_name": "csv", "size": "preview"}
    urls = [
        reverse(name, kwargs={key: values.get(key, uuid4()) for key in parameters})
        for name, parameters in iterate_routes()
    ]
    assert len(urls) > 30
    for url in urls:
        for response in (client.get(url), client.post(url)):
            assert response.status_code == 401 or response.url.startswith("/sign-in/"), url


def test_unknown_host_header_is_rejected(client, db):
    assert client.get("/sign-in/", headers={"Host": "example.org"}).status_code == 400


@pytest.mark.parametrize(("is_same_account", "expected_title"), [(True, "Deed"), (False, "")])
def test_post_is_only_saved_for_account_of_page(
    client, user, collection, add_document, is_same_account, expected_title
):
    document = add_document("a.png")
    client.force_login(user if is_same_account else User.objects.create_user("b", is_staff=True))
    url = reverse("document", args=[collection.uuid, document.uuid])
    client.get(url)
    client.post(url, {"title": "Deed"}, headers={ACCOUNT_HEADER: str(user.pk)})
    document.refresh_from_db()
    assert document.title == expected_title


def test_sign_out_url_is_not_used_as_return_url(client, db):
    assert client.get("/account/").url == "/sign-in/?next=/account/"
    assert client.post(reverse("sign-out")).url == "/sign-in/"
