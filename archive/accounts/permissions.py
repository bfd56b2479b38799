"""Role-based access control for collections, and the management of memberships."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404
from django.utils.translation import gettext as _

from archive.accounts import users
from archive.errors import ConflictError, InvalidRequestError
from archive.models import Collection, Membership, PageRestriction, User
from archive.models.accounts import Role


def get_visible_collections(user: User) -> QuerySet[Collection]:
    """Return the collections of which `user` is a member, or all of them for a staff user."""
    if user.is_staff:
        return Collection.objects.all()
    return Collection.objects.filter(members__user=user)


def get_role(user: User, collection: Collection) -> Role:
    """Return the role of a member. A staff user is an administrator of every collection."""
    return Role.ADMINISTRATOR if user.is_staff else Role(collection.members.get(user=user).role)


def authorize_collection_access(
    user: User, collection_id: object, required_role: Role
) -> tuple[Collection, Role]:
    """Return the collection with the UUID `collection_id`, and the role of `user` in it.

    Every request must get its collection here, because this also sets `hides_restricted`. Raise
    `Http404` for a non-member, who must not learn that the collection exists, and
    `PermissionDenied` for a member below `required_role`.
    """
    try:
        collection = get_visible_collections(user).get(uuid=str(collection_id))
    except (Collection.DoesNotExist, ValidationError) as error:
        raise Http404 from error
    role = get_role(user, collection)
    require_role(role, required_role)
    if role == Role.READER:
        restricted_collections = get_collections_with_hidden_documents(user)
        collection.hides_restricted = restricted_collections.filter(pk=collection.pk).exists()
    return collection, role


def get_collections_with_hidden_documents(user: User) -> QuerySet[Collection]:
    """Return the collections that have restricted documents which `user` may not see."""
    if user.is_staff:
        return Collection.objects.none()
    memberships = user.memberships.filter(role=Role.READER, may_see_restricted=False)
    return Collection.objects.filter(
        Exists(PageRestriction.objects.filter(collection=OuterRef("pk"), lifting_action=None)),
        pk__in=memberships.values("collection"),
    )


def require_role(role: Role, required_role: Role) -> None:
    """Raise `PermissionDenied` if `role` ranks below `required_role`."""
    if role < required_role:
        raise PermissionDenied(_("That takes the role “{role}”.").format(role=required_role.label))


def find_membership(*, collection: Collection, username: str) -> Membership | None:
    """Return the membership of the account that `username` names, if it has one."""
    user = users.find_account(username)
    return collection.members.filter(user=user).first() if user else None


@transaction.atomic
def add_member(
    *, collection: Collection, username: str, role: int, by: User, may_see_restricted: bool = False
) -> tuple[Membership, str]:
    """Add `username` to `collection`, creating the account if necessary.

    Return the membership and, for a new account, the URL path at which to choose a password.
    An existing member is never changed: a different `role` raises `ConflictError`.
    """
    user = users.find_account(username)
    password_path = ""
    if not user:
        user = users.create_account(username=username)
        password_path = users.create_password_path(user)
    _forbid_own_role_change(user, by)
    defaults = {"role": role, "may_see_restricted": may_see_restricted and role == Role.READER}
    membership, _is_new = collection.members.get_or_create(user=user, defaults=defaults)
    if membership.role != role:
        raise ConflictError(describe_existing_member(membership))
    return membership, password_path


def describe_existing_member(membership: Membership) -> str:
    """Return the message for an attempt to add the member again."""
    return _("{name} is a member already, with the role “{role}”. Nothing was changed.").format(
        name=membership.user.username, role=membership.get_role_display()
    )


@transaction.atomic
def update_member(
    *,
    membership: Membership,
    by: User,
    role: int | None = None,
    may_see_restricted: bool | None = None,
) -> None:
    """Change the fields that are not None.

    Only read-only members store `may_see_restricted`, so a demotion never revives an old grant.
    """
    _forbid_own_role_change(membership.user, by)
    membership_row = Membership.objects.filter(pk=membership.pk)
    if role is not None:
        membership_row.exclude(role=role).update(role=role, may_see_restricted=False)
    if may_see_restricted is not None:
        membership_row.filter(role=Role.READER).update(may_see_restricted=may_see_restricted)


def remove_member(*, membership: Membership, by: User) -> None:
    """Delete `membership`. Only a staff user may remove their own."""
    _forbid_own_role_change(membership.user, by)
    membership.delete()


def _forbid_own_role_change(user: User, by: User) -> None:
    if user == by and not by.is_staff:
        raise InvalidRequestError(_("Another administrator must change your own role."))
