"""Views that preview, apply and undo the import of labels from a spreadsheet."""

from functools import partial
from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from archive.errors import ConflictError, InvalidRequestError
from archive.models import Collection, User
from archive.models.accounts import Role
from archive.review.label_import import importer
from frontend.forms.review import ENCODING_LABELS, LabelImportForm, UndoActionForm
from frontend.views.base import (
    get_request_user,
    parse_form,
    require_collection_role,
    require_membership,
)

MAX_LISTED_CHANGES = 1000


@require_collection_role(Role.ARCHIVIST)
def import_labels(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Show the upload form, and on POST preview or apply the uploaded spreadsheet."""
    context: dict[str, Any] = {"collection": collection, "encodings": ENCODING_LABELS}
    form = parse_form(request, LabelImportForm)
    if form.cleaned_data["file"] is not None:
        try:
            context |= _preview_or_apply(collection, form, by=get_request_user(request))
        except InvalidRequestError as error:
            context["error_message"] = str(error)
    return render(request, "frontend/label_import.html", context)


def _preview_or_apply(collection: Collection, form: LabelImportForm, *, by: User) -> dict[str, Any]:
    """Return the template context of the applied import, or else of a new preview."""
    data = form.cleaned_data
    run_import = partial(
        importer.import_labels,
        collection=collection,
        file=data["file"],
        by=by,
        encoding=data["encoding"],
    )
    context: dict[str, Any] = {"next_action": uuid4()}
    result = None
    if data["apply"]:
        try:
            result = run_import(action=data["apply"], digest=data["digest"])
            context["applied_action"] = data["apply"]
        except ConflictError as error:
            context["error_message"] = _("{error} This is the new preview.").format(error=error)
            data["file"].seek(0)
    result = result or run_import(preview=True)
    replacements_first = sorted(result.changes, key=lambda change: not change.before)
    return context | {"result": result, "changes": replacements_first[:MAX_LISTED_CHANGES]}


@require_POST
@require_membership
def undo_import(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Undo the decisions of a label import."""
    undo_posted_action(request, collection, parse_form(request, UndoActionForm))
    return redirect("labels", collection.uuid)


def undo_posted_action(request: HttpRequest, collection: Collection, form: UndoActionForm) -> None:
    """Undo the bulk change that `form` names, and flash the number of undone decisions."""
    if action := form.cleaned_data["action"]:
        user = get_request_user(request)
        count = importer.undo_import(collection=collection, action=action, by=user)
        messages.success(request, _("Decisions undone: {count:,}.").format(count=count))
