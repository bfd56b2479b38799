"""Views that run audits and control auto-accepting."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from archive.models import Audit, Collection
from archive.models.accounts import Role
from archive.review import audits
from frontend.forms.collections import ToleranceForm
from frontend.views.base import flash_request_errors, require_collection_role, require_membership


@require_POST
@require_membership
def start_audit(request: HttpRequest, collection: Collection, batch_id: UUID) -> HttpResponse:
    """Draw a sample of the batch's auto-accepted documents, and redirect to its review."""
    with flash_request_errors(request):
        audit = audits.start_audit(batch=get_object_or_404(collection.batches, uuid=batch_id))
        return redirect(reverse("review", args=[collection.uuid], query={"audit": str(audit.uuid)}))
    return redirect("batch", collection.uuid, batch_id)


@require_POST
@require_collection_role(Role.REVIEWER)
def finish_audit(request: HttpRequest, collection: Collection, audit_id: UUID) -> HttpResponse:
    """Compute the result of an audit whose sample is fully answered."""
    audit = _get_audit(collection, audit_id)
    with flash_request_errors(request):
        audits.finish_audit(audit=audit)
    return redirect("batch", collection.uuid, audit.batch.uuid)


@require_POST
@require_membership
def enlarge_audit(request: HttpRequest, collection: Collection, audit_id: UUID) -> HttpResponse:
    """Reopen an inconclusive audit with a larger sample."""
    audit = _get_audit(collection, audit_id)
    with flash_request_errors(request):
        audits.enlarge_audit(audit=audit)
    return redirect("batch", collection.uuid, audit.batch.uuid)


@require_POST
@require_membership
def withdraw_audit(request: HttpRequest, collection: Collection, audit_id: UUID) -> HttpResponse:
    """Withdraw an audit, so that its documents are reviewed instead."""
    audit = _get_audit(collection, audit_id)
    with flash_request_errors(request):
        audits.withdraw_audit(audit=audit)
    return redirect("batch", collection.uuid, audit.batch.uuid)


def _get_audit(collection: Collection, audit_id: UUID) -> Audit:
    return get_object_or_404(Audit, batch__collection=collection, uuid=audit_id)


@require_POST
@require_membership
def enable_auto_accept(
    request: HttpRequest, collection: Collection, batch_id: UUID
) -> HttpResponse:
    """Allow auto-accepting again in a batch where an audit disabled it."""
    audits.enable_auto_accept(batch=get_object_or_404(collection.batches, uuid=batch_id))
    return redirect("batch", collection.uuid, batch_id)


@require_POST
@require_membership
def set_tolerance(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Set the error rate that is tolerated among auto-accepted documents."""
    form = ToleranceForm(request.POST)
    if form.is_valid():
        with flash_request_errors(request):
            audits.set_tolerance(collection=collection, percent=form.cleaned_data["tolerance"])
            message = _("The tolerated error is now {tolerance}%.")
            messages.success(request, message.format(tolerance=collection.tolerance))
    else:
        messages.error(request, str(form.errors["tolerance"][0]))
    return redirect("collection", collection.uuid)
