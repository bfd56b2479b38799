"""Celery Beat's schedule."""

import pytest

from archive.celery import app
from archive.jobs import publishing
from archive.models import Job
from archive.workers.beat import PigeonholeScheduler


@pytest.mark.parametrize(("has_job", "expected_count"), [(False, 1), (True, 2)])
def test_reconciliation_is_sent_only_while_jobs_exist(
    collection, settings, tmp_path, has_job, expected_count
):
    settings.EMBEDDED_BROKER_DIR = tmp_path
    if has_job:
        Job.objects.create(kind=Job.Kind.CLUSTER, collection=collection)
    scheduler = PigeonholeScheduler(app)
    for _ in range(4):
        scheduler.tick()
    assert publishing.count_messages(["periodic"]) == expected_count
