"""Which installation may update which backup."""

from uuid import uuid4

import pytest
from django.apps import apps

from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.maintenance import backup_origins


@pytest.fixture
def replace_installation(settings, tmp_path):
    """Return a function that switches to a new data directory and a new secret key."""

    def replace_installation():
        settings.SECRET_KEY = uuid4().hex
        settings.DATA_DIR = tmp_path / uuid4().hex
        settings.DATA_DIR.mkdir()

    replace_installation()
    return replace_installation


def claim_directory(directory, collection=None):
    is_inherited = backup_origins.check_directory(directory=directory, collection=collection)
    backup_origins.write_origin(directory=directory, collection=collection)
    return is_inherited


def inherit_origin(directory):
    backup_origins.inherit_origin(directory=directory, apps=apps, alias="default")


@pytest.mark.parametrize("has_source_file", [True, False])
@pytest.mark.parametrize("is_full", [True, False])
def test_restore_inherits_only_the_restored_backup(
    collection, user, replace_installation, tmp_path, has_source_file, is_full
):
    scope, other_scope = (None, collection) if is_full else (collection, None)
    if not is_full:
        user.is_staff = False
        user.set_unusable_password()
        user.save()
    claim_directory(tmp_path / "foreign", scope)
    replace_installation()
    claim_directory(tmp_path / "backup", scope)
    if not has_source_file:
        (tmp_path / "backup" / "source.json").unlink()
    replace_installation()
    with pytest.raises(InvalidRequestError, match="something other"):
        claim_directory(tmp_path / "backup", scope)
    inherit_origin(tmp_path / "backup")
    for name, refused_scope in (("foreign", scope), ("backup", other_scope)):
        with pytest.raises(InvalidRequestError, match="something other"):
            claim_directory(tmp_path / name, refused_scope)
    assert [claim_directory(tmp_path / "backup", scope) for _ in range(2)] == [True, False]


def test_full_restore_inherits_the_other_backups_of_its_installation(
    collection, replace_installation, tmp_path
):
    scopes = {"monday": None, "tuesday": None, "collection": collection}
    for name, scope in scopes.items():
        claim_directory(tmp_path / name, scope)
    replace_installation()
    inherit_origin(tmp_path / "monday")
    with pytest.raises(InvalidRequestError, match="something other"):
        claim_directory(tmp_path / "collection", collections.ensure_collection(name="Other"))
    assert all(claim_directory(tmp_path / name, scope) for name, scope in scopes.items())


def test_former_installation_cannot_replace_an_inherited_backup(
    db, replace_installation, settings, tmp_path
):
    claim_directory(tmp_path / "backup")
    former_settings = settings.SECRET_KEY, settings.DATA_DIR
    replace_installation()
    inherit_origin(tmp_path / "backup")
    claim_directory(tmp_path / "backup")
    settings.SECRET_KEY, settings.DATA_DIR = former_settings
    with pytest.raises(InvalidRequestError, match="something other"):
        claim_directory(tmp_path / "backup")
