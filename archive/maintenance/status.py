"""The system status for administrators, and the retry of the failures that it lists."""

from collections import Counter, defaultdict
from collections.abc import ValuesView
from typing import Any

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from archive.classification import versions
from archive.errors import InvalidRequestError
from archive.ingest import scans
from archive.jobs import discovery, routing
from archive.jobs.discovery import WorkerDescription
from archive.maintenance import health
from archive.models import Batch, Collection, Job, ModelVersion, Scan
from archive.models.jobs import Queue
from archive.storage import fixity
from archive.storage.disk_space import get_free_bytes

MAX_LISTED_ORIGINALS = 50


def get_system_status() -> dict[str, Any]:
    """Return the state of the disk, broker, queues and workers, the failures and corrupt files."""
    jobs = Job.objects.runnable().order_by()
    workers = discovery.list_workers()
    running_jobs = jobs.filter(task_id__isnull=False, claimed__isnull=False).defer(
        "payload", "pixels"
    )
    jobs_by_node = defaultdict[str, dict[object, Job]](dict)
    for job in running_jobs.select_related("collection"):
        # The jobs of one message have the same claim.
        jobs_by_node[job.node_name][job.claimed] = job
    blocked_job = jobs.exclude(setup_error="").first()
    return {
        "free_bytes": get_free_bytes(),
        "broker_problem": _get_broker_error(),
        "worker_problem": blocked_job.setup_error if blocked_job else "",
        "queues": _describe_queues(jobs, workers),
        "workers": [
            _describe_process(worker, job)
            for worker in workers
            for job in _pad_with_none(jobs_by_node[worker.node_name].values(), worker.process_count)
        ],
        "devices": [
            {"host": host, "name": name, "problem": warning}
            for host, name, warning in sorted(
                {(worker.host, worker.device, worker.device_warning) for worker in workers}
            )
            if name
        ],
        "failures": [
            *map(_describe_failed_batch, _get_failed_batches()),
            *map(_describe_failed_version, _get_failed_versions()),
        ],
        "originals": [
            _describe_corrupt_scan(scan)
            for scan in fixity.get_corrupt_scans()[:MAX_LISTED_ORIGINALS]
        ],
    }


@transaction.atomic
def retry_failure(*, failure: object) -> None:
    """Retry the batch or training run whose `id` in the status's `failures` is `failure`."""
    for batch in _get_failed_batches().filter(uuid=str(failure)):
        scans.retry_failed_scans(batch=batch)
    for version in _get_failed_versions():
        if str(version.uuid) == str(failure):
            versions.request_training(
                collection=version.collection, recipe=version.recipe, options=version.options
            )


def _get_broker_error() -> str:
    try:
        health.check_broker()
    except InvalidRequestError as error:
        return str(error)
    return ""


def _get_failed_batches() -> QuerySet[Batch]:
    """Return the batches with failed scans, newest first, annotated with `error_count`."""
    batch_ids = Scan.objects.exclude(error_code="").values("batch")
    batches = Batch.objects.filter(pk__in=batch_ids, collection__deleted_at=None).order_by("-pk")
    return batches.annotate(error_count=Count("scans", filter=~Q(scans__error_code="")))


def _get_failed_versions() -> list[ModelVersion]:
    """Return the latest version of each collection where that version has failed."""
    latest_versions = (collection.versions.first() for collection in Collection.objects.all())
    return [version for version in latest_versions if version and version.error_message]


def _describe_queues(jobs: QuerySet[Job], workers: list[WorkerDescription]) -> list[dict[str, Any]]:
    """Return each queue's job count and process count. A standby worker counts as one."""
    job_counts = Counter[str]()
    for kind, job_count in jobs.values_list("kind").annotate(Count("pk")):
        job_counts[routing.TASK_SPECS[kind].queue] += job_count
    served_queues = discovery.get_served_queues(workers)
    return [
        {
            "name": queue,
            "jobs": job_counts[queue],
            "workers": sum(worker.process_count for worker in workers if queue in worker.queues)
            or int(queue in served_queues),
        }
        for queue in Queue.values
        if queue != Queue.PERIODIC
    ]


def _pad_with_none(jobs: ValuesView[Job], length: int) -> list[Job | None]:
    return [*jobs, *[None] * (length - len(jobs))]


def _describe_process(worker: WorkerDescription, job: Job | None) -> dict[str, Any]:
    return {
        "host": worker.host,
        "queue": routing.TASK_SPECS[job.kind].queue if job else next(iter(worker.queues), ""),
        "doing": job.get_kind_display() if job else "",
        "collection": job.collection.name if job else "",
        "since": job.claimed if job else None,
    }


def _describe_corrupt_scan(scan: Scan) -> dict[str, Any]:
    return {
        "collection": scan.batch.collection.name,
        "batch": scan.batch.name,
        "path": scan.path,
        "fault": scan.fixity_error,
    }


def _describe_failed_batch(batch: Any) -> dict[str, Any]:
    first_scan = batch.scans.exclude(error_code="").first()
    message = f"{batch.name}/{first_scan.path} {first_scan.error_message}"
    if batch.error_count > 1:
        message += f" (and {batch.error_count - 1:,} more)"
    return _describe_failure(batch, message)


def _describe_failed_version(version: ModelVersion) -> dict[str, Any]:
    return _describe_failure(version, f"{version}: {version.error_message}")


def _describe_failure(subject: Batch | ModelVersion, message: str) -> dict[str, Any]:
    return {"id": subject.uuid, "collection": subject.collection.name, "problem": message}
