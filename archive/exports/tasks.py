"""The background job that writes an export to storage."""

import time
from collections.abc import Callable
from tempfile import TemporaryFile

from django.core.files import File
from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef

from archive.errors import InvalidRequestError
from archive.exports.context import ExportContext, iter_id_chunks
from archive.exports.packaging import write_file
from archive.exports.registry import FORMATS
from archive.exports.restricted_paths import find_restricted_scan_ids
from archive.jobs import outbox
from archive.models import Export, ExportItem, Job, Page
from archive.models.base import require_not_none
from archive.search.filters import DocumentQuery

PROGRESS_INTERVAL_SECONDS = 1


def write_export(job: Job) -> None:
    """Write the export of `job` to storage, and record its content for later withdrawal."""
    export = require_not_none(job.export)
    context = ExportContext(
        DocumentQuery(job.collection, export.filters),
        FORMATS[export.format],
        base_url=export.base_url,
        ead_id=export.ead_id,
        on_progress=_create_progress_callback(job, export),
        archivesspace_version=export.archivesspace_version,
    )
    _record_items(job, context)
    # A document that enters the selection from now on would be exported without an item.
    context.documents = context.documents.filter(pk__in=export.items.values("page__document"))
    with TemporaryFile() as file:
        try:
            write_file(context, file)
        except InvalidRequestError as error:
            handle_failure(job, str(error))
            return
        if export.items.filter(page__superseded_at__isnull=False).exists():
            raise outbox.PostponedError("a file was superseded during the export")
        size = file.tell()
        omissions = context.describe_omissions()
        file_name = default_storage.save(f"{job.collection.uuid}/exports/{export.uuid}", File(file))
    export_row = Export.objects.filter(pk=export.pk)
    try:
        with outbox.complete_job(job):
            _reconcile_items(export)
            export_row.update(
                state=Export.State.DONE,
                file=file_name,
                size=size,
                done=context.document_count,
                total=context.document_count,
                has_items=True,
                error_message=omissions,
            )
    except outbox.LostClaimError:
        # If the export was neither deleted nor withdrawn, another worker now owns its file.
        if not export_row.exclude(state=Export.State.WITHDRAWN).exists():
            default_storage.delete(file_name)
        raise


def _create_progress_callback(job: Job, export: Export) -> Callable[[int, int], None]:
    """Return a callback that stores progress at the start and then once per interval."""
    started_at = saved_at = time.monotonic()

    def save_progress(done_count: int, total_count: int) -> None:
        nonlocal saved_at
        if done_count and time.monotonic() - saved_at <= PROGRESS_INTERVAL_SECONDS:
            return
        saved_at = time.monotonic()
        seconds_left = None
        if done_count:
            seconds_left = (saved_at - started_at) * (total_count - done_count) / done_count
        with outbox.hold_job(job):
            Export.objects.filter(pk=export.pk).update(
                done=done_count, total=total_count, seconds_left=seconds_left
            )

    return save_progress


def _record_items(job: Job, context: ExportContext) -> None:
    """Record what `context` will write, in short transactions that do not block other writers."""
    export = require_not_none(job.export)
    with outbox.hold_job(job):
        export.items.all().delete()
    for page_ids, _total_count in iter_id_chunks(context.find_pages()):
        with outbox.hold_job(job):
            pages = Page.objects.filter(pk__in=page_ids, document__collection=job.collection)
            ExportItem.objects.bulk_create(
                ExportItem(
                    export=export, scan_id=scan_id, page_id=pk, is_marked_restricted=restricted
                )
                for pk, scan_id, restricted in pages.values_list(
                    "pk", "scan", "document__restricted"
                )
            )
    with outbox.hold_job(job):
        scans = context.find_unread_originals()
        restricted_ids = find_restricted_scan_ids(collection=job.collection, scans=scans)
        ExportItem.objects.bulk_create(
            ExportItem(export=export, scan_id=pk, is_marked_restricted=pk in restricted_ids)
            for pk in scans.values_list("pk", flat=True)
        )


def _reconcile_items(export: Export) -> None:
    """Account for restrictions that were lifted and pages that were joined during the export."""
    items = export.items.exclude(page=None)
    items.filter(is_marked_restricted=True, page__document__restricted=False).update(
        is_marked_restricted=False
    )
    pages = Page.objects.filter(document__in=items.values("page__document"))
    ExportItem.objects.bulk_create(
        ExportItem(
            export=export,
            scan_id=page.scan_id,
            page=page,
            is_marked_restricted=page.document.restricted,
        )
        for page in pages.exclude(Exists(items.filter(page=OuterRef("pk")))).select_related(
            "document"
        )
    )


def handle_failure(job: Job, error_message: str) -> None:
    """Complete `job`, and mark its export as failed with `error_message`."""
    with outbox.complete_job(job):
        ExportItem.objects.filter(export=require_not_none(job.export_id)).delete()
        Export.objects.filter(pk=require_not_none(job.export_id)).update(
            state=Export.State.FAILED, error_message=error_message
        )
