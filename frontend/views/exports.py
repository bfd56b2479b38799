"""Views that request, list, download and delete exports."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from archive.exports import lifecycle, responses
from archive.exports.registry import FORMATS
from archive.models import Collection, Export
from archive.models.accounts import Role
from archive.search.counts import count_statuses
from archive.search.filters import DocumentQuery
from frontend.forms.exports import ExportForm
from frontend.presenters.search import describe_filters
from frontend.views.base import (
    flash_request_errors,
    get_request_user,
    parse_document_query,
    parse_form,
    require_collection_role,
    require_membership,
)

MAX_LISTED_EXPORTS = 20


@require_collection_role(Role.ARCHIVIST)
def manage_exports(request: HttpRequest, collection: Collection) -> HttpResponse:
    """List the recent exports, and on POST request one of the documents that match the query."""
    query = parse_document_query(request, collection)
    form_values = parse_form(request, ExportForm).cleaned_data
    if request.method == "POST":
        with flash_request_errors(request):
            lifecycle.request_export(
                collection=collection,
                by=get_request_user(request),
                filters=query.raw_filters,
                **form_values,
            )
            return redirect(request.get_full_path())
    exports = list(collection.exports.select_related("withdrawal_scan")[:MAX_LISTED_EXPORTS])
    if exports and request.method != "POST":
        form_values = {name: getattr(exports[0], name) for name in form_values}
    context = {
        "collection": collection,
        "formats": FORMATS,
        "archivesspace_versions": Export.ArchivesSpaceVersion.choices,
        "filter_descriptions": describe_filters(query),
        "status_counts": count_statuses(query.document_set),
        "has_unprocessed_pages": collection.jobs.for_scans().exists(),
        "exports": [
            (
                export,
                FORMATS[export.format],
                describe_filters(DocumentQuery(collection, export.filters)),
            )
            for export in exports
        ],
        "should_poll": any(export.state == Export.State.WAITING for export in exports),
        "form_values": form_values,
    }
    return render(request, "frontend/export.html", context)


@require_collection_role(Role.ARCHIVIST)
def download_export(
    request: HttpRequest, collection: Collection, export_id: UUID
) -> HttpResponseBase:
    """Serve an export's file, or redirect with the reason why it was withdrawn."""
    export = get_object_or_404(collection.exports, uuid=export_id)
    if export.state == Export.State.WITHDRAWN:
        messages.error(request, export.status_message)
        return redirect("export", collection.uuid)
    return responses.download_export(export)


@require_POST
@require_membership
def delete_export(request: HttpRequest, collection: Collection, export_id: UUID) -> HttpResponse:
    """Delete an export and its file, or cancel it if it is unfinished."""
    lifecycle.delete_exports(exports=collection.exports.filter(uuid=export_id))
    return redirect(reverse("export", args=[collection.uuid], query=request.GET))
