"""Finds the document that took the place of one that was split, joined or rescanned."""

from uuid import UUID

from archive.models import Collection, Document, Page


def find_successor(*, collection: Collection, document_id: UUID) -> Document | None:
    """Return the document that now holds the first page of the replaced document `document_id`.

    Return None if no such document was replaced in `collection`, if its first page is no longer
    in use, or if `collection.hides_restricted` hides either of the two documents.
    """
    candidates = Document.all_objects.filter(
        collection=collection, uuid=document_id, superseded_page_ids__isnull=False
    )
    if collection.hides_restricted:
        candidates = candidates.filter(restricted=False)
    replaced = candidates.select_related("scan__batch").first()
    if not replaced:
        return None
    scan = replaced.scan
    scans = scan.batch.scans.at_path(scan.path) if scan.superseded_at else [scan]
    # A rescan can have fewer pages than the file that it superseded. Its last page is then used.
    pages = Page.objects.filter(scan__in=scans, number__lte=replaced.first_page)
    page = pages.order_by("number").last()
    return collection.visible_documents.filter(pk=page.document_id).first() if page else None
