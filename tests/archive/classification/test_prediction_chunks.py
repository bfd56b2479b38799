"""Prediction in chunks, over several jobs."""

import pytest

from archive.classification.tasks import predict
from archive.models import Job, Prediction
from archive.review import types
from archive.workers.execution import execute_delivery
from tests.support.jobs import build_delivery


def test_prediction_continues_in_later_jobs(trained_collection, run_jobs, monkeypatch):
    monkeypatch.setattr(predict, "CHUNK_SIZE", 1)
    monkeypatch.setattr(predict, "CHUNKS_PER_JOB", 1)
    Prediction.objects.update(stale=True)
    assert not predict.predict_outdated_documents(trained_collection.active_version, 1)
    assert Prediction.objects.filter(stale=True).count() == 2
    run_jobs()
    assert not Prediction.objects.filter(stale=True).exists()


@pytest.mark.parametrize("failure", ["no model file", "no type left"])
def test_prediction_job_ends_without_progress(trained_collection, monkeypatch, failure):
    monkeypatch.setattr(predict, "CHUNK_SIZE", 1)
    monkeypatch.setattr(predict, "CHUNKS_PER_JOB", 1)
    predict.load_model.cache_clear()
    if failure == "no model file":
        trained_collection.active_version.file.storage.delete(
            trained_collection.active_version.file.name
        )
    for doc_type in trained_collection.types.all()[: 1 if failure == "no model file" else None]:
        types.retire_type(doc_type=doc_type)
    job = trained_collection.jobs.get(kind=Job.Kind.PREDICT)
    execute_delivery(build_delivery(job))
    assert not trained_collection.jobs.filter(kind=job.kind).exists()
