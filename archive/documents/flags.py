"""Flags, which remove a document from the review queue and attach a note."""

from uuid import UUID, uuid4

from django.db import transaction
from django.utils.translation import gettext as _

from archive.documents.loader import require_current
from archive.errors import ConflictError, InvalidRequestError
from archive.jobs import outbox
from archive.models import Collection, Document, FlagChange, Prediction, User
from archive.models.locks import lock_collection
from archive.names import clean_text

MAX_NOTE_LENGTH = 2000


@transaction.atomic
def set_flag(*, document: Document, note: str | None, by: User, action: UUID | None = None) -> None:
    """Flag `document` with `note`, or remove its flag if that is None.

    Another user's note is prepended to the new one. A repeated `action` changes nothing.
    """
    if len(note or "") > MAX_NOTE_LENGTH:
        raise InvalidRequestError(
            _("A note can have {limit:,} characters at most.").format(limit=MAX_NOTE_LENGTH)
        )
    lock_collection(document.collection)
    require_current(Document.all_objects.filter(pk=document.pk))
    document.refresh_from_db(fields=["note", "flagged_by"])
    _change, is_new = document.flag_changes.get_or_create(
        action=action or uuid4(),
        defaults={"previous_note": document.note, "previous_flagged_by": document.flagged_by},
    )
    if not is_new:
        return
    if note is None:
        _store_flag(document, "", None)
        return
    note = clean_text(note)
    if document.flagged_by != by and document.note not in note:
        note = "; ".join(filter(None, [document.note, note]))
    _store_flag(document, note, by)


@transaction.atomic
def undo_flag(*, collection: Collection, action: UUID) -> None:
    """Restore the flag from before `action`, or raise `ConflictError` if it has changed since."""
    lock_collection(collection)
    changes = FlagChange.objects.filter(action=action, is_undone=False)
    for change in changes.filter(document__collection=collection):
        document = change.document
        later_changes = document.flag_changes.filter(pk__gt=change.pk, is_undone=False)
        if document.superseded_page_ids or later_changes.exists():
            raise ConflictError(
                _(
                    "{location} has been flagged again, split or joined since. Nothing was undone."
                ).format(location=document.location)
            )
        _store_flag(document, change.previous_note, change.previous_flagged_by)
        change.is_undone = True
        change.save(update_fields=["is_undone"])


def _store_flag(document: Document, note: str, flagged_by: User | None) -> None:
    document.note = note
    document.flagged_by = flagged_by
    document.save(update_fields=["note", "flagged_by"])
    # A flagged document is not auto-accepted. One that is under audit stays in its set.
    if Prediction.objects.filter(document=document, audit=None).update(accepted=False, stale=True):
        outbox.enqueue_prediction(collection=document.collection)
