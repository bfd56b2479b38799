"""Views that list, edit, merge, retire, restore and delete document types."""

from uuid import UUID

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from archive.models import Collection
from archive.models.accounts import Role
from archive.review import types
from frontend.forms.collections import MergeTypeForm, TypeForm
from frontend.views.base import (
    flash_request_errors,
    get_queried_object,
    parse_form,
    require_collection_role,
    require_membership,
)


@require_collection_role(Role.ARCHIVIST)
def list_types(request: HttpRequest, collection: Collection) -> HttpResponse:
    """List the active and retired types, and offer an undo for the query's `deleted` type."""
    annotated_types = (
        types.list_types(collection)
        .annotate(confirmed_count=Count("confirmed_documents"))
        .order_by("normalized_name")
    )
    context = {
        "collection": collection,
        "active_types": annotated_types.filter(retired=False),
        "retired_types": annotated_types.filter(retired=True).select_related("merged_into"),
        "deleted_type": get_queried_object(
            request, "deleted", collection.types.select_related("tombstone")
        ),
    }
    return render(request, "frontend/types.html", context)


@require_collection_role(Role.ARCHIVIST)
def edit_type(request: HttpRequest, collection: Collection, type_id: UUID) -> HttpResponse:
    """Show a type's forms, and save its name and description on POST."""
    doc_type = get_object_or_404(collection.types.active(), uuid=type_id)
    form = parse_form(request, TypeForm)
    initial_values = form.get_initial_values(doc_type)
    edited_values = form.get_edited_values(doc_type)
    if request.method == "POST":
        with flash_request_errors(request):
            types.edit_type(doc_type=doc_type, **edited_values)
            return redirect("types", collection.uuid)
    context = {
        "collection": collection,
        "doc_type": doc_type,
        "other_types": collection.types.active().exclude(pk=doc_type.pk),
        "initial_values": initial_values,
        "form_values": initial_values | edited_values,
        "usage": types.describe_usage(doc_type),
    }
    return render(request, "frontend/type.html", context)


@require_POST
@require_membership
def delete_type(request: HttpRequest, collection: Collection, type_id: UUID) -> HttpResponse:
    """Delete an unused type, and redirect to the list of types, which offers the undo."""
    with flash_request_errors(request):
        types.delete_type(doc_type=get_object_or_404(collection.types, uuid=type_id))
        return redirect(reverse("types", args=[collection.uuid], query={"deleted": str(type_id)}))
    return redirect("types", collection.uuid)


@require_POST
@require_membership
def merge_type(request: HttpRequest, collection: Collection, type_id: UUID) -> HttpResponse:
    """Merge a type into the posted one, as which its documents then count."""
    target_id = parse_form(request, MergeTypeForm).cleaned_data["into"]
    target = get_object_or_404(collection.types, uuid=target_id)
    with flash_request_errors(request):
        types.merge_type(doc_type=get_object_or_404(collection.types, uuid=type_id), into=target)
    return redirect("types", collection.uuid)


@require_POST
@require_membership
def retire_type(request: HttpRequest, collection: Collection, type_id: UUID) -> HttpResponse:
    """Stop offering and suggesting a type. Its confirmed documents keep it."""
    with flash_request_errors(request):
        types.retire_type(doc_type=get_object_or_404(collection.types, uuid=type_id))
    return redirect("types", collection.uuid)


@require_POST
@require_membership
def restore_type(request: HttpRequest, collection: Collection, type_id: UUID) -> HttpResponse:
    """Make a retired, merged or deleted type active again."""
    with flash_request_errors(request):
        types.restore_type(doc_type=get_object_or_404(collection.types, uuid=type_id))
    return redirect("types", collection.uuid)
