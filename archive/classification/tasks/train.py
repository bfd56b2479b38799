"""The `TRAIN` and `TRAIN_NETWORK` jobs: fit a model version, and activate it."""

import time
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from archive.classification import retraining, versions
from archive.classification.tasks import predict, training_data, type_embeddings
from archive.classification.tasks.comparison import compare_with_active_version
from archive.documents.loader import load_documents
from archive.jobs import outbox
from archive.models import Job, ModelVersion
from archive.models.base import require_not_none
from archive.models.locks import lock_collection
from classifier.context import Progress, TrainingContext
from classifier.dataset import TrainingSet
from classifier.documents import FloatArray
from classifier.options import Options
from classifier.recipes import find_recipe
lazy from classifier.analysis.active_learning import compute_label_error_scores
lazy from classifier.model import Model
lazy from classifier.training import TrainingPipeline

CONFIRMATION_THRESHOLD_SECONDS = 600
MAX_LABEL_ERRORS = 500
PROGRESS_INTERVAL_SECONDS = 1
State = ModelVersion.State


class ProgressReporter:
    """Writes to the job's version, and raises `LostClaimError` once the job is cancelled."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._version = require_not_none(job.version)
        self._last_report_time = 0.0

    def report_progress(self, progress: Progress) -> None:
        """Store `progress`. A network's reports are throttled to `PROGRESS_INTERVAL_SECONDS`."""
        if progress.component:
            self._version.curves[progress.component] = list(progress.curve)
            if time.monotonic() - self._last_report_time < PROGRESS_INTERVAL_SECONDS:
                return
        self._last_report_time = time.monotonic()
        self.update_version(step=progress.step, seconds_left=progress.seconds_left)

    def update_version(self, **fields: object) -> None:
        """Save `fields` and the training curves, provided that this worker still holds the job."""
        with outbox.hold_job(self._job):
            for name, value in fields.items():
                setattr(self._version, name, value)
            self._version.save(update_fields=[*fields, "curves"])


def train_version(job: Job) -> None:
    """Fit and finalize the job's version.

    A version that already has a model file, from an import or an interrupted attempt, is only
    finalized.
    """
    version = require_not_none(job.version)
    needs_embeddings = not version.file and find_recipe(version.recipe).uses_label_embeddings
    if needs_embeddings and type_embeddings.request_missing_embeddings(job.collection):
        raise outbox.PostponedError("the type names are being embedded")
    reporter = ProgressReporter(job)
    reporter.update_version(state=State.TRAINING, step="Gathering the confirmed documents")
    try:
        if not version.file:
            _fit_version(job, version, reporter)
        if version.state != State.ASKING:
            _finalize_version(job, version, reporter)
    finally:
        if not version.jobs.exists():
            versions.delete_checkpoints(version)


def handle_failure(job: Job, error_message: str) -> None:
    """Mark the version as failed, and delete its checkpoints."""
    with outbox.complete_job(job):
        ModelVersion.objects.filter(pk=require_not_none(job.version_id)).update(
            state=State.FAILED, step="", error_message=f"Training failed: {error_message}"
        )
    versions.delete_checkpoints(require_not_none(job.version))


def _fit_version(job: Job, version: ModelVersion, reporter: ProgressReporter) -> None:
    """Fit and save the model, or complete `job` in the state `ASKING` if it needs confirmation."""
    document_ids, training_set = training_data.load_training_set(version)
    collection = job.collection
    context = TrainingContext(
        options=Options(**version.options, ocr=collection.ocr, languages=collection.languages),
        checkpoint_directory=versions.get_checkpoint_directory(version),
        on_progress=reporter.report_progress,
        crash_count=job.attempts + job.kills,
    )
    cached_components = training_data.find_reusable_components(version)
    pipeline = TrainingPipeline(training_set, version.recipe, context, cached_components)
    estimated_seconds = pipeline.estimate_seconds()
    if version.requires_confirmation and estimated_seconds > CONFIRMATION_THRESHOLD_SECONDS:
        reporter.update_version(
            state=State.ASKING, step="", estimate=estimated_seconds, seconds_left=None
        )
        with outbox.complete_job(job):
            version.training_decisions.clear()
        return
    reporter.update_version(estimate=estimated_seconds)
    _save_model(version, pipeline.fit_model(), document_ids, training_set, reporter)


def _save_model(
    version: ModelVersion,
    model: Model,
    document_ids: list[int],
    training_set: TrainingSet,
    reporter: ProgressReporter,
) -> None:
    """Store the model file, and the results that derive from its out-of-fold probabilities."""
    reporter.report_progress(Progress("Comparing with the version in use"))
    probabilities = require_not_none(model.out_of_fold_probabilities)
    validation_predictions = {
        str(document_ids[row]): int(probabilities[row].argmax())
        for row in np.flatnonzero(~np.isnan(probabilities[:, 0]))
    }
    # Training can take hours, during which the active version may have changed.
    version.collection.refresh_from_db()
    comparison = compare_with_active_version(
        version.collection.active_version, document_ids, training_set, validation_predictions
    )
    file_name = default_storage.save(
        versions.get_model_file_name(version), ContentFile(model.to_bytes())
    )
    try:
        reporter.update_version(
            file=file_name,
            validation_predictions=validation_predictions,
            comparison=comparison,
            thresholds=list(model.thresholds),
            label_errors=_rank_label_errors(version, document_ids, training_set, probabilities),
        )
    except outbox.LostClaimError:
        # If the job still exists, another worker has taken it over and uses the same file name.
        if not version.jobs.exists():
            default_storage.delete(file_name)
        raise


def _rank_label_errors(
    version: ModelVersion,
    document_ids: list[int],
    training_set: TrainingSet,
    probabilities: FloatArray,
) -> list[list[Any]]:
    """Return [decision id, predicted type UUID, probability] rows, the most suspect first.

    `probabilities` are out-of-fold, of the shape (documents, types).
    """
    decision_ids = dict(version.training_decisions.values_list("document", "pk"))
    error_scores = compute_label_error_scores(probabilities, training_set.labels)
    return [
        [
            decision_ids[document_ids[row]],
            training_set.types[probabilities[row].argmax()],
            float(probabilities[row].max()),
        ]
        for row in np.argsort(-error_scores)[:MAX_LABEL_ERRORS]
        if error_scores[row] > 0
    ]


def _finalize_version(job: Job, version: ModelVersion, reporter: ProgressReporter) -> None:
    """Store the report, activate `version` if it qualifies, and complete `job`."""
    model = predict.load_model(version.file.name)
    _run_smoke_test(model, version)
    version.curves = {fitted.name: fitted.curve for fitted in model.components if fitted.curve}
    reporter.update_version(report=model.report.to_dict(), types=model.types, seconds_left=None)
    collection = version.collection
    with outbox.hold_job(job):
        lock_collection(collection)
        if _should_activate(version):
            reporter.update_version(step="Classifying the unconfirmed documents")
            versions.set_active_version(version, auto_retrain=not version.imported)
    if version.is_in_use:
        predict.predict_outdated_documents(version)
    retraining.expire_old_versions(collection)
    with outbox.complete_job(job):
        ModelVersion.objects.filter(pk=version.pk).update(state=State.DONE, step="")
        outbox.enqueue_prediction(collection=collection)


def _should_activate(version: ModelVersion) -> bool:
    """Return whether `version` is neither superseded nor, unless forced, significantly worse."""
    collection = version.collection
    # A user may have activated another version while an automatic one was training.
    if version.automatic and (not collection.auto_retrain or collection.recipe != version.recipe):
        return False
    return version.force_activation or not version.comparison.get("clearly_worse")


def _run_smoke_test(model: Model, version: ModelVersion) -> None:
    """Predict one document, so that a model such as a damaged import fails before activation."""
    processed = version.collection.documents.filter(is_processed=True)
    model.predict(load_documents(processed.values_list("pk", flat=True)[:1]))
