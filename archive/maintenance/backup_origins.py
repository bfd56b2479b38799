"""Decides whether this installation may update a backup directory.

A backup's origin is an HMAC of its scope under the secret key. The scope is a collection's UUID,
or `None` for a full backup. A restore inherits the origin, since the key may be lost. Inherited
origins are stored next to the key, so they survive the loss of the database.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.utils.crypto import salted_hmac

from archive.errors import InvalidRequestError
from archive.models import Collection

ORIGIN_FILENAME = "origin.txt"
SOURCE_FILENAME = "source.json"
INHERITED_DIRECTORY = "inherited-backups"


def check_directory(*, directory: Path, collection: Collection | None) -> bool:
    """Refuse a `directory` with other content. Return whether its backup is an inherited one."""
    directory.mkdir(parents=True, exist_ok=True)
    if not any(directory.iterdir()):
        write_origin(directory=directory, collection=collection)
    scope = _get_scope(collection)
    if origin := _read_origin(directory):
        if origin == _compute_origin(scope):
            return False
        if _get_marker_path(origin, scope).exists():
            return True
        source = _read_source(directory)
        if (
            source
            and source["scope"] == scope
            and _get_marker_path(source["full_origin"], None).exists()
        ):
            return True
    raise InvalidRequestError(
        f"{directory} holds something other than this backup. Choose a new folder or, "
        "to continue the backup of a lost installation, restore all of it first."
    )


def write_origin(*, directory: Path, collection: Collection | None) -> None:
    """Mark the backup in `directory` as this installation's."""
    scope = _get_scope(collection)
    source = json.dumps({"scope": scope, "full_origin": _compute_origin(None)})
    for name, text in ((ORIGIN_FILENAME, _compute_origin(scope)), (SOURCE_FILENAME, source)):
        temporary_path = directory / f"{name}.part"
        temporary_path.write_text(text)
        temporary_path.replace(directory / name)


def inherit_origin(*, directory: Path, apps: Any, alias: str) -> None:
    """Permit updates of the backup in `directory` if all collections of `alias` are restored."""
    collections = apps.get_model("archive", "Collection")._base_manager.using(alias)
    uuids = list(collections.filter(deleted_at=None).values_list("uuid", flat=True))
    origin = _read_origin(directory)
    if not origin or Collection.all_objects.filter(uuid__in=uuids).count() < len(uuids):
        return
    source = _read_source(directory)
    users = apps.get_model("archive", "User")._base_manager.using(alias)
    for scope in [source["scope"]] if source else _infer_scopes(uuids, users):
        marker_path = _get_marker_path(origin, scope)
        marker_path.parent.mkdir(exist_ok=True)
        marker_path.touch()


def _infer_scopes(collection_uuids: list[Any], users: Any) -> list[str | None]:
    """Return the possible scopes of a backup without `SOURCE_FILENAME`.

    Only a full backup has credentials. With one collection and no users, both are identical.
    """
    accounts = users.exclude(is_staff=False, password__startswith=UNUSABLE_PASSWORD_PREFIX)
    if len(collection_uuids) != 1 or accounts.exists():
        return [None]
    scope = str(collection_uuids[0])
    return [scope] if users.exists() else [scope, None]


def _get_scope(collection: Collection | None) -> str | None:
    return str(collection.uuid) if collection else None


def _compute_origin(scope: str | None) -> str:
    return salted_hmac("backup", str(scope), algorithm="sha256").hexdigest()


def _get_marker_path(origin: str, scope: str | None) -> Path:
    """Return the file whose existence means that `origin` is inherited for `scope`."""
    digest = hashlib.sha256(f"{origin} {scope}".encode()).hexdigest()
    return Path(settings.DATA_DIR, INHERITED_DIRECTORY, digest)


def _read_origin(directory: Path) -> str:
    path = directory / ORIGIN_FILENAME
    return path.read_text(errors="replace") if path.is_file() else ""


def _read_source(directory: Path) -> dict[str, Any] | None:
    """Return `None` for a missing or damaged file, which must never block a restore."""
    try:
        source = json.loads((directory / SOURCE_FILENAME).read_bytes())
        return {key: source[key] for key in ("scope", "full_origin")}
    except FileNotFoundError, ValueError, LookupError, TypeError:
        return None
