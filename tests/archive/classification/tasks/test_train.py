"""The training job: its stored results, confirmation, cancellation and activation."""

from archive.classification import versions
from archive.classification.tasks import train
from classifier.components.networks.base import NetworkComponent


def test_training_stores_curve_recipe_and_options(trained_collection, train_model):
    version = train_model(recipe="bow-1k", options={"epochs": 4})
    assert len(version.curves["bow-1k"]) == 4
    assert version.report["tested"] == 3
    assert version.report["outlook"] == []
    assert not versions.get_checkpoint_directory(version).exists()
    assert trained_collection.recipe == "bow-1k"
    assert train_model().options["epochs"] == 4


def test_long_training_requires_confirmation(
    collection, add_documents, train_model, run_jobs, monkeypatch
):
    add_documents(9, confirmed=True)
    monkeypatch.setattr(train, "CONFIRMATION_THRESHOLD_SECONDS", 0)
    version = train_model(recipe="bow-1k", options={"epochs": 1}, requires_confirmation=True)
    assert version.state == "asking"
    assert version.estimate > 0
    assert not version.file

    versions.confirm_training(version=version)
    run_jobs()
    version.refresh_from_db()
    assert version.state == "done"


def test_cancellation_stops_training_and_keeps_active_version(
    trained_collection, train_model, monkeypatch
):
    reported_epochs = []
    report_progress = train.ProgressReporter.report_progress

    def cancel_after_first_epoch(reporter, progress):
        if progress.curve and not reported_epochs:
            versions.cancel_training(version=trained_collection.versions.first())
        reported_epochs.extend(progress.curve[-1:])
        report_progress(reporter, progress)

    monkeypatch.setattr(train, "PROGRESS_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(train.ProgressReporter, "report_progress", cancel_after_first_epoch)
    assert train_model(recipe="bow-1k").state == "cancelled"
    assert len(reported_epochs) == 1
    assert trained_collection.active_version.number == 1
    assert not trained_collection.jobs.exists()


def test_worse_version_requires_explicit_activation(
    collection, add_document, add_documents, train_model, run_jobs
):
    add_documents(30, confirmed=True, text=False)
    add_document("new.png")
    baseline = train_model()
    text_only = train_model(recipe="text")
    assert collection.active_version == baseline
    assert text_only.verdict.startswith("Clearly worse. Of the same 30 documents")

    for version in (text_only, baseline):
        versions.activate_version(version=version)
        run_jobs()
        assert collection.documents.unconfirmed().get().suggestion.version == version
    assert train_model(recipe="text", force_activation=True) == collection.active_version


def test_comparison_uses_version_active_at_end_of_training(
    trained_collection, train_model, monkeypatch
):
    first_version = trained_collection.active_version
    second_version = train_model()
    assert trained_collection.active_version == second_version
    fit_network = NetworkComponent.fit

    def activate_first_version_and_fit(*args):
        versions.set_active_version(
            trained_collection.versions.get(pk=first_version.pk), auto_retrain=True
        )
        return fit_network(*args)

    monkeypatch.setattr(NetworkComponent, "fit", activate_first_version_and_fit)
    version = train_model(recipe="bow-1k", options={"epochs": 1})
    assert version.comparison["version"] == first_version.number
