"""The `VALIDATE_BAG` job: queues the payload of a valid bag, and refuses an invalid bag."""

from datetime import timedelta
from posixpath import dirname, join

from django.db.models import QuerySet
from django.utils import timezone

from archive.documents import boundaries
from archive.ingest import bagit, paths
from archive.jobs import outbox
from archive.models import Job, Scan
from archive.models.base import require_not_none
from archive.models.locks import lock_batch
from archive.models.scans import NO_ERROR

# An incomplete bag is refused only after its batch has received no file for this long.
SETTLE_DELAY = timedelta(seconds=8)
INVALID_BAG_MESSAGE = "is in a bag that {reason}. Get a sound copy of the bag, and add that."
REPLACED_MESSAGE = "is not the file that its bag lists. The right one has been read instead."


def validate_manifests(job: Job) -> None:
    """Validate the bag whose `bagit.txt` is `job.scan`, then queue or refuse its payload."""
    declaration = require_not_none(job.scan)
    batch = declaration.batch
    initial_scan_count = batch.scans.count()
    bag = bagit.read_bag(declaration)
    replaced_scans: list[Scan] = []
    if reason := bag.check_completeness():
        if batch.scans.filter(created__gt=timezone.now() - SETTLE_DELAY).exists():
            raise outbox.PostponedError("the bag is incomplete")
    else:
        reason, replaced_scans = bag.check_validity(lambda: outbox.require_claim(job))
    with outbox.complete_job(job):
        lock_batch(batch)
        if batch.scans.count() > initial_scan_count and declaration.jobs.exists():
            # A file arrived meanwhile and queued another validation, so this result is stale.
            return
        unopened_ids = set(_get_unopened_scans(declaration).values_list("pk", flat=True))
        tag_file_ids = {scan.pk for scan in bag.members if paths.is_tag_file(scan.path)}
        payload_ids = {scan.pk for scan in bag.members} - tag_file_ids
        _reset_scans(tag_file_ids & unopened_ids, Scan.State.SKIPPED)
        # Files that arrived before `bagit.txt` are open already. Only their error can change.
        opened_scans = Scan.objects.filter(pk__in=payload_ids - unopened_ids)
        if reason:
            _refuse_scans({declaration.pk} | (payload_ids & unopened_ids), reason)
            opened_scans.update(**_build_error_fields(reason))
        else:
            _reset_scans({declaration.pk}, Scan.State.SKIPPED)
            opened_scans.filter(error_code=Scan.ErrorCode.INVALID_BAG).update(**NO_ERROR)
            _enqueue_payload(job, payload_ids & unopened_ids, {scan.pk for scan in replaced_scans})
        boundaries.enqueue_segmentation(batch)


def handle_failure(job: Job, error_message: str) -> None:
    """Refuse the declaration and the unopened files of a bag that could not be validated."""
    declaration = require_not_none(job.scan)
    root = dirname(declaration.path)
    with outbox.complete_job(job):
        candidates = _get_unopened_scans(declaration).filter(path__startswith=join(root, ""))
        member_ids = {
            scan.pk for scan in candidates if root in paths.iter_candidate_bag_roots(scan.path)
        }
        _refuse_scans({declaration.pk, *member_ids}, error_message.rstrip("."))
        boundaries.enqueue_segmentation(declaration.batch)


def _get_unopened_scans(declaration: Scan) -> QuerySet[Scan]:
    """Return the waiting or refused scans of the batch that have neither a job nor pages."""
    states = [Scan.State.WAITING, Scan.State.REFUSED]
    return declaration.batch.scans.filter(state__in=states, jobs=None, pages=None)


def _enqueue_payload(job: Job, scan_ids: set[int], replaced_ids: set[int]) -> None:
    """Queue the scans with `scan_ids` for opening, but refuse those in `replaced_ids`."""
    Scan.objects.filter(pk__in=scan_ids & replaced_ids).update(
        state=Scan.State.REFUSED,
        error_code=Scan.ErrorCode.REPLACED_IN_BAG,
        error_message=REPLACED_MESSAGE,
    )
    valid_ids = scan_ids - replaced_ids
    _reset_scans(valid_ids, Scan.State.WAITING)
    outbox.enqueue_jobs(
        *(
            Job(kind=Job.Kind.OPEN_SCAN, collection=job.collection, batch=job.batch, scan_id=pk)
            for pk in sorted(valid_ids)
        )
    )


def _reset_scans(scan_ids: set[int], state: str) -> None:
    Scan.objects.filter(pk__in=scan_ids).update(state=state, **NO_ERROR)


def _refuse_scans(scan_ids: set[int], reason: str) -> None:
    scans = Scan.objects.filter(pk__in=scan_ids)
    scans.update(state=Scan.State.REFUSED, **_build_error_fields(reason))


def _build_error_fields(reason: str) -> dict[str, str]:
    return {
        "error_code": Scan.ErrorCode.INVALID_BAG,
        "error_message": INVALID_BAG_MESSAGE.format(reason=reason),
    }
