"""Fixtures for the tests of `archive.documents`."""

import pytest

from archive.models import User


@pytest.fixture
def colleague(db):
    return User.objects.create_user("colleague")
