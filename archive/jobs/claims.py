"""Claims on jobs: leases that let one delivery of a message run, and reveal a dead worker."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from enum import StrEnum, auto
from typing import Any, NamedTuple

from django import db
from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.functions import Now
from django.utils import timezone

from archive.models import Job
from archive.models.jobs import LEASE_DURATION

logger = logging.getLogger(__name__)

HEARTBEAT_INTERVAL_SECONDS = LEASE_DURATION.total_seconds() / 4
UNCLAIMED: dict[str, Any] = {"claimed": None, "heartbeat": None, "node_name": ""}


class Interruption(StrEnum):
    """Why a delivery ended without releasing its claim."""

    # The process crashed, or exceeded the time limit.
    CRASH = auto()
    KILL = auto()
    OUTAGE = auto()


class Delivery(NamedTuple):
    """A message as the worker `node_name` received it."""

    kind: int
    job_ids: Sequence[int]
    task_id: str
    node_name: str
    interruption: str = ""
    """If the previous delivery of this task is known to have ended, its `Interruption`."""


def claim_jobs(delivery: Delivery) -> list[Job]:
    """Claim and return the jobs for which `delivery` is the latest message, and that are not held.

    Taking over a claim counts an attempt after a crash, nothing after an outage, and else a kill.
    """
    jobs = Job.objects.filter(pk__in=delivery.job_ids, task_id=delivery.task_id)
    available = jobs.runnable().filter(kind=delivery.kind)
    if not delivery.interruption:
        available = available.filter(Q(claimed=None) | Q(heartbeat__lt=Now() - LEASE_DURATION))
    counters = {}
    if delivery.interruption != Interruption.OUTAGE:
        name = "attempts" if delivery.interruption == Interruption.CRASH else "kills"
        counters[name] = F(name) + Case(When(claimed=None, then=0), default=1)
    claimed = timezone.now()
    available.update(
        claimed=claimed, heartbeat=Now(), node_name=delivery.node_name, setup_error="", **counters
    )
    return list(jobs.filter(claimed=claimed))


def release_job(job: Job, delay: timedelta, **fields: Any) -> bool:
    """Give up the claim on `job` for a retry of its task after `delay`, and update `fields`.

    Return `False` if the claim had been lost already.
    """
    jobs = filter_if_claimed(job)
    return bool(jobs.update(task_id=job.task_id, due=Now() + delay, **UNCLAIMED, **fields))


def filter_if_claimed(job: Job) -> QuerySet[Job]:
    """Return a queryset that matches `job` only while the claim with which it was loaded holds."""
    return Job.objects.filter(pk=job.pk, claimed=job.claimed)


@contextmanager
def keep_claims_alive(jobs: Sequence[Job]) -> Iterator[None]:
    """Renew the lease on `jobs`, which were claimed together, from a thread during the block."""
    claimed_jobs = Job.objects.filter(pk__in=[job.pk for job in jobs], claimed=jobs[0].claimed)
    stop_event = threading.Event()

    def send_heartbeats() -> None:
        while not stop_event.wait(HEARTBEAT_INTERVAL_SECONDS):
            try:
                claimed_jobs.update(heartbeat=Now())
            except db.Error as error:
                logger.warning("The claim on %s cannot be renewed: %s", jobs[0], error)
                db.connection.close()
        db.connection.close()

    threading.Thread(target=send_heartbeats, daemon=True).start()
    try:
        yield
    finally:
        stop_event.set()
