"""Changes to documents that combine metadata, flags and restrictions, with the role each needs."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from archive.accounts import permissions
from archive.documents import flags, metadata, restrictions
from archive.models import Collection, Document, User
from archive.models.accounts import Role
from archive.search.selection import select_documents


@transaction.atomic
def update_document(
    *,
    document: Document,
    changes: Mapping[str, Any],
    by: User,
    role: Role,
    action: UUID | None = None,
) -> None:
    """Apply `changes`, which may hold `flag` and the fields that `update_metadata` accepts.

    Every field except `flag` requires the archivist role. `action` identifies the flag change.
    """
    metadata_changes = {name: value for name, value in changes.items() if name != "flag"}
    if metadata_changes:
        permissions.require_role(role, Role.ARCHIVIST)
        metadata.update_metadata(document=document, by=by, **metadata_changes)
    if "flag" in changes:
        flags.set_flag(document=document, note=changes["flag"], by=by, action=action)


def restrict_selection(
    *,
    collection: Collection,
    document_uuids: Sequence[UUID] | None,
    filters: Mapping[str, Any] | None,
    restricted: bool,
    by: User,
    action: UUID,
) -> list[UUID]:
    """Set `restricted` on the selected documents, and return the UUIDs of those that changed."""
    documents: QuerySet[Document] = select_documents(
        collection=collection, document_uuids=document_uuids, filters=filters
    )
    if document_uuids is not None:
        # Include superseded documents, so that a stale selection fails instead of being ignored.
        documents = Document.all_objects.filter(collection=collection, uuid__in=document_uuids)
    return restrictions.set_restricted(
        collection=collection, documents=documents, restricted=restricted, by=by, action=action
    )


@transaction.atomic
def undo_update(*, collection: Collection, action: UUID, by: User, role: Role) -> None:
    """Revert the flag or restriction change `action`. The latter requires the archivist role."""
    flags.undo_flag(collection=collection, action=action)
    if restrictions.is_restriction_action(collection=collection, action=action):
        permissions.require_role(role, Role.ARCHIVIST)
        restrictions.undo_restriction(collection=collection, action=action, by=by)
