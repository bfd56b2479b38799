"""The view in which reviewers check suspected label errors."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _

from archive.classification.label_errors import find_label_errors
from archive.errors import InvalidRequestError
from archive.models import Collection, Decision
from archive.models.accounts import Role
from archive.review import decisions
from frontend.forms.review import LabelCheckForm
from frontend.views.base import get_request_user, parse_form, require_collection_role

MAX_LISTED_ERRORS = 24


@require_collection_role(Role.REVIEWER)
def check_labels(request: HttpRequest, collection: Collection) -> HttpResponse:
    """List the suspected label errors. On POST, record one check and render only its result."""
    context: dict[str, Any]
    if request.method == "POST":
        try:
            context = {"decision": _apply_label_check(request, collection)}
        except InvalidRequestError as error:
            context = {"error_message": str(error)}
        return render(request, "frontend/partials/label_check.html", context)
    label_errors = find_label_errors(collection)
    context = {
        "collection": collection,
        "count": len(label_errors),
        "label_errors": label_errors[:MAX_LISTED_ERRORS],
    }
    return render(request, "frontend/check_labels.html", context)


def _apply_label_check(request: HttpRequest, collection: Collection) -> Decision:
    """Confirm the posted type or undo the posted decision, and return the new decision."""
    data = parse_form(request, LabelCheckForm).cleaned_data
    user = get_request_user(request)
    document = collection.documents.filter(uuid=data["document"]).first()
    if not document:
        raise InvalidRequestError(_("This document has been split, joined or deleted since."))
    if data["undo"]:
        decision = get_object_or_404(
            document.decisions, uuid=data["undo"], route=Decision.Route.CHECK
        )
        return decisions.undo_decision(decision=decision, by=user)
    return decisions.confirm_type(
        document=document,
        doc_type=get_object_or_404(collection.types, uuid=data["type"]),
        by=user,
        route=Decision.Route.CHECK,
        seen=data["seen"],
    )
