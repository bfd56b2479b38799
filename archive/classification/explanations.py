"""Requests explanations of predictions. The web process loads no model, so a worker runs them."""

from django.db import transaction
from django.utils.translation import gettext as _

from archive.errors import InvalidRequestError
from archive.jobs import outbox
from archive.models import Explanation, Job, Page
from archive.models.documents import get_unanswered_audit_items


@transaction.atomic
def request_explanation(*, page: Page, type_id: str = "") -> Explanation:
    """Return the active version's explanation of a type for `page`, enqueuing it if it is new.

    `type_id` is a type's UUID, and defaults to the document's current type. The page's failed
    explanations are deleted first, so that a repeated request retries them.
    """
    document = page.document
    collection = document.collection
    version = collection.active_version
    doc_type = document.doc_type
    if type_id:
        types_by_uuid = {str(candidate.uuid): candidate for candidate in collection.types.all()}
        doc_type = types_by_uuid.get(type_id)
    if not version or not doc_type or str(doc_type.uuid) not in version.types:
        raise InvalidRequestError(
            _("The model in use has not learned this type yet. Train it first.")
        )
    if get_unanswered_audit_items().filter(document=document).exists():
        raise InvalidRequestError(_("The suggestion is hidden for the audit."))
    if not page.is_read:
        raise InvalidRequestError(_("This page has not been read."))
    Explanation.objects.filter(page=page).exclude(error_message="").delete()
    explanation, created = Explanation.objects.get_or_create(
        page=page, version=version, doc_type=doc_type
    )
    if created:
        outbox.enqueue_jobs(
            Job(kind=Job.Kind.EXPLAIN, collection=collection, explanation=explanation)
        )
    return explanation
