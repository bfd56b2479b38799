"""Membership changes that fail if the request was based on an outdated member list."""

from django.utils.translation import gettext as _

from archive.accounts import permissions
from archive.errors import InvalidRequestError
from archive.models import Collection, Membership, User
from archive.models.accounts import Role


def add_new_member(*, collection: Collection, username: str, role: Role, by: User) -> str:
    """Add `username` to `collection`, or raise `InvalidRequestError` if it is a member already.

    Return the path of the password link if an account was created, and otherwise "".
    """
    if existing := permissions.find_membership(collection=collection, username=username):
        raise InvalidRequestError(permissions.describe_existing_member(existing))
    _membership, password_path = permissions.add_member(
        collection=collection, username=username, role=role, by=by
    )
    return password_path


def get_membership(*, collection: Collection, username: str) -> Membership:
    """Return the membership of `username`, or raise `InvalidRequestError` if there is none."""
    membership = permissions.find_membership(collection=collection, username=username)
    if not membership:
        raise InvalidRequestError(_("“{name}” is not a member any more.").format(name=username))
    return membership


def set_restricted_access(*, membership: Membership, is_allowed: bool, by: User) -> None:
    """Grant or revoke a read-only member's access to restricted documents.

    Raise `InvalidRequestError` for a higher role, which always has that access.
    """
    if membership.role != Role.READER:
        raise InvalidRequestError(
            _("{name} now has the role “{role}”, which always sees restricted documents.").format(
                name=membership.user.username, role=membership.get_role_display()
            )
        )
    permissions.update_member(membership=membership, by=by, may_see_restricted=is_allowed)
