"""Views that move data to the trash, restore it and purge it."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from archive.exports import lifecycle
from archive.maintenance import trash
from archive.models import Batch, Collection
from archive.models.accounts import Role
from frontend.forms.maintenance import EmptyTrashForm, RestoreItemsForm, TrashScansForm
from frontend.views.base import (
    flash_request_errors,
    get_request_user,
    parse_form,
    require_collection_role,
    require_membership,
)


@require_collection_role(Role.ARCHIVIST)
def manage_trash(request: HttpRequest, collection: Collection) -> HttpResponse:
    """List the items in the collection's trash, and restore the posted ones."""
    if item_ids := parse_form(request, RestoreItemsForm).cleaned_data["item"]:
        with flash_request_errors(request):
            batches = trash.restore_items(collection=collection, item_ids=item_ids)
            return redirect("batch", collection.uuid, batches[0].uuid)
        return redirect("bin", collection.uuid)
    items = trash.get_trash_items(collection).annotate(scan_count=Count("scans"))
    context = {"collection": collection, "items": items.order_by("-deleted_at")}
    return render(request, "frontend/trash.html", context)


@require_POST
@require_membership
def trash_batch_or_scans(
    request: HttpRequest, collection: Collection, batch_id: UUID
) -> HttpResponse:
    """Move the whole batch, or the posted scans of it, to the trash."""
    batch = get_object_or_404(collection.batches, uuid=batch_id)
    data = parse_form(request, TrashScansForm).cleaned_data
    if data["whole"]:
        trash.trash_batch(batch=batch)
        _flash_trashed_item(request, batch, batch.name)
        return redirect("bin", collection.uuid)
    scans = batch.scans.filter(uuid__in=data["scan"])
    with flash_request_errors(request):
        for item in trash.trash_scans(collection=collection, scans=scans):
            _flash_trashed_item(request, item, item.scans.earliest("order_key").path)
    return redirect("batch", collection.uuid, batch.uuid)


def _flash_trashed_item(request: HttpRequest, item: Batch, name: str) -> None:
    message = _("{name} is in the bin, which is under Settings.").format(name=name)
    if export_count := lifecycle.count_withdrawn_exports(bin_item=item):
        message += " " + ngettext(
            "{count} export that held it was withdrawn.",
            "{count} exports that held it were withdrawn.",
            export_count,
        ).format(count=export_count)
    messages.success(request, message)


@require_POST
@require_collection_role(Role.ADMINISTRATOR)
def empty_trash(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Purge the items that the page listed, and report any that were trashed since."""
    data = parse_form(request, EmptyTrashForm).cleaned_data
    if not data["sure"]:
        return redirect("bin", collection.uuid)
    if trash.empty_trash(collection=collection, listed_items=data["listed_items"]):
        messages.success(request, _("What was listed is being removed for good."))
    else:
        messages.error(request, _("What was listed has left the bin since. Nothing was removed."))
    if remaining_count := trash.get_trash_items(collection).count():
        message = ngettext(
            "{count} item was deleted since you opened the page, and stays in the bin.",
            "{count} items were deleted since you opened the page, and stay in the bin.",
            remaining_count,
        )
        messages.success(request, message.format(count=remaining_count))
    return redirect("bin", collection.uuid)


@require_POST
@require_collection_role(Role.ADMINISTRATOR)
def trash_collection(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Move the collection to the trash, from which only staff can restore it."""
    trash.trash_collection(collection=collection)
    if get_request_user(request).is_staff:
        message = _("The collection is in the bin, at the foot of the Administration page.")
    else:
        message = _("The collection is in the bin. Whoever runs Pigeonhole can bring it back.")
    messages.success(request, message)
    return redirect("collections")
