"""Views that manage the members of a collection."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from archive.accounts import memberships, permissions
from archive.models import Collection, Membership, User
from archive.models.accounts import Role
from frontend.forms.accounts import AddMemberForm, ChangeMemberForm
from frontend.views.base import (
    flash_request_errors,
    get_request_user,
    parse_form,
    require_collection_role,
)

DEFAULT_FORM_VALUES = {"username": "", "role": Role.REVIEWER}


@require_collection_role(Role.ADMINISTRATOR)
def manage_members(request: HttpRequest, collection: Collection) -> HttpResponse:
    """List the members, and add one on POST. Rejected input stays in the form."""
    username = password_path = ""
    form_values = DEFAULT_FORM_VALUES
    if request.method == "POST":
        form = parse_form(request, AddMemberForm)
        username = form.cleaned_data["username"]
        form_values = form.cleaned_data
        with flash_request_errors(request):
            password_path = memberships.add_new_member(
                collection=collection,
                username=username,
                role=form.cleaned_data["role"],
                by=get_request_user(request),
            )
            messages.success(request, _("{name} is now a member.").format(name=username))
            form_values = DEFAULT_FORM_VALUES
    context = {
        "collection": collection,
        "members": collection.members.select_related("user"),
        "roles": Role.choices,
        "read_only_role": Role.READER,
        "password_url": password_path and request.build_absolute_uri(password_path),
        "username": username,
        "form_values": form_values,
    }
    return render(request, "frontend/members.html", context)


@require_POST
@require_collection_role(Role.ADMINISTRATOR)
def change_member(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Remove a member, or change the member's role or access to restricted documents."""
    form = parse_form(request, ChangeMemberForm)
    with flash_request_errors(request):
        membership = memberships.get_membership(
            collection=collection, username=form.cleaned_data["username"]
        )
        messages.success(request, _apply_change(membership, form, by=get_request_user(request)))
    return redirect("members", collection.uuid)


def _apply_change(membership: Membership, form: ChangeMemberForm, *, by: User) -> str:
    """Apply the posted control to `membership`, and return the confirmation message."""
    name = membership.user.username
    if form.cleaned_data["remove"]:
        permissions.remove_member(membership=membership, by=by)
        return _("{name} is removed from the collection.").format(name=name)
    if role := form.cleaned_data["role"]:
        permissions.update_member(membership=membership, by=by, role=role)
        return _("{name} now has the role “{role}”.").format(name=name, role=role.label)
    is_allowed = form.cleaned_data["may_see_restricted"]
    memberships.set_restricted_access(membership=membership, is_allowed=is_allowed, by=by)
    if is_allowed:
        return _("{name} can now see restricted documents.").format(name=name)
    return _("{name} can no longer see restricted documents.").format(name=name)
