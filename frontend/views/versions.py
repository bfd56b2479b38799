"""Views that report on, train, activate, export and import model versions."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_POST

from archive.classification import model_files, retraining, versions
from archive.classification.options import TrainingOptionsForm
from archive.models import Collection, ModelVersion
from archive.models.accounts import Role
from archive.search import visibility
from classifier.recipes import DAUPHINEE_COMPONENTS, STANDARD_COMPONENTS, find_recipe
from frontend.forms.versions import ModelImportForm, RecipeForm
from frontend.presenters import reports
from frontend.views.base import (
    flash_request_errors,
    get_request_role,
    parse_form,
    require_collection_role,
    require_membership,
)

MAX_COMPARED_VERSIONS = 6
RECIPE_DESCRIPTIONS = {
    "standard": gettext_lazy(
        "The best for most archives. It starts from the type names, and retrains by itself."
    ),
    "multimodal": gettext_lazy(
        "Dauphinee et al.'s best pair, VGG16 and a bag of words. For thousands of labels."
    ),
    "everything": gettext_lazy(
        "Dauphinee et al.'s ten components and the standard three. Best with a GPU."
    ),
    "tiny": gettext_lazy(
        "Hassanpour and Malek's SqueezeNet: a model under 5 MB that goes by the image alone."
    ),
}


@require_membership
def show_model(request: HttpRequest, collection: Collection, number: int = 0) -> HttpResponse:
    """List the model versions, with the report of version `number` or else of the active one."""
    visibility.require_full_visibility(collection)
    all_versions = collection.versions.all()
    selected = (
        get_object_or_404(all_versions, number=number) if number else collection.active_version
    )
    # A prediction job starts the retraining when one is due.
    has_prediction_job = collection.jobs.for_predictions().exists()
    is_retraining_imminent = has_prediction_job and retraining.is_retraining_due(collection)
    training_version = versions.get_unfinished_version(collection)
    tested_versions = all_versions.filter(state=ModelVersion.State.DONE, report__tested__gt=0)
    compared_versions = list(tested_versions[:MAX_COMPARED_VERSIONS])
    type_rows = []
    if selected and selected.report.get("tested"):
        type_rows = reports.build_type_rows(selected)
        if selected not in compared_versions:
            compared_versions.append(selected)
    unconfirmed_version = all_versions.filter(state=ModelVersion.State.ASKING).first()
    context = {
        "collection": collection,
        "versions": all_versions.exclude(state=ModelVersion.State.EXPIRED),
        "latest_version": unconfirmed_version or all_versions.first(),
        "selected_version": selected,
        "learning_curve": reports.summarize_learning_curve(selected) if selected else None,
        "type_rows": type_rows,
        "charts": reports.build_training_charts(selected) if selected else [],
        "compared_versions": compared_versions,
        "components": reports.compare_components(compared_versions),
        "training_version": training_version,
        "cancellable_versions": [
            version
            for version in all_versions.filter(state__in=ModelVersion.UNFINISHED)
            if not version.is_in_use
            and get_request_role(request) >= versions.get_cancel_role(version)
        ],
        "should_poll": training_version or is_retraining_imminent,
        "live_charts": reports.build_training_charts(training_version) if training_version else [],
        "unlearned_count": versions.count_unlearned_decisions(collection),
    }
    return render(request, "frontend/model.html", context)


@require_collection_role(Role.ARCHIVIST)
def choose_recipe(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Show the recipes and training options, and request training with the posted ones."""
    active_version = collection.active_version
    options_form = TrainingOptionsForm(
        request.POST or None, initial=active_version.options if active_version else None
    )
    recipe_form = parse_form(request, RecipeForm)
    if options_form.is_valid():
        with flash_request_errors(request):
            versions.request_training(
                collection=collection,
                recipe=recipe_form.get_recipe(),
                options=options_form.cleaned_data,
                requires_confirmation=True,
            )
            return redirect("model", collection.uuid)
    components = find_recipe(collection.recipe).components
    posted_recipe = recipe_form.cleaned_data["recipe"]
    context = {
        "collection": collection,
        "form": options_form,
        "recipes": RECIPE_DESCRIPTIONS,
        "components": dict.fromkeys(
            [*STANDARD_COMPONENTS, "squeezenet", *DAUPHINEE_COMPONENTS, *components]
        ),
        "selected_components": (
            recipe_form.cleaned_data["component"] if options_form.is_bound else components
        ),
        "selected_recipe": collection.recipe if posted_recipe is None else posted_recipe,
    }
    return render(request, "frontend/recipes.html", context)


@require_POST
@require_collection_role(Role.REVIEWER)
def request_training(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Queue training with the collection's current recipe."""
    with flash_request_errors(request):
        versions.request_training(collection=collection, requires_confirmation=True)
    return redirect("model", collection.uuid)


@require_POST
@require_membership
def confirm_training(request: HttpRequest, collection: Collection, number: int) -> HttpResponse:
    """Start a long training run that is waiting for confirmation."""
    with flash_request_errors(request):
        versions.confirm_training(version=get_object_or_404(collection.versions, number=number))
    return redirect("model", collection.uuid)


@require_POST
@require_collection_role(Role.REVIEWER)
def cancel_training(request: HttpRequest, collection: Collection, number: int) -> HttpResponse:
    """Cancel a queued or running training, if the member's role allows it."""
    version = get_object_or_404(collection.versions, number=number)
    with flash_request_errors(request):
        versions.cancel_training(version=version, role=get_request_role(request))
        messages.success(request, _("{version} is cancelled.").format(version=version))
    return redirect("model", collection.uuid)


@require_POST
@require_membership
def activate_version(request: HttpRequest, collection: Collection, number: int) -> HttpResponse:
    """Make a finished version the one that predicts the collection's types."""
    with flash_request_errors(request):
        versions.activate_version(version=get_object_or_404(collection.versions, number=number))
    return redirect("model", collection.uuid)


@require_collection_role(Role.ADMINISTRATOR)
def export_model(request: HttpRequest, collection: Collection, number: int) -> HttpResponse:
    """Serve the model file of a finished version as an attachment."""
    finished_versions = collection.versions.filter(state=ModelVersion.State.DONE)
    return model_files.download_model(get_object_or_404(finished_versions, number=number))


@require_POST
@require_collection_role(Role.ADMINISTRATOR)
def import_model(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Add the uploaded model file to the collection as a new version."""
    file = parse_form(request, ModelImportForm).cleaned_data["file"]
    if file is not None:
        with flash_request_errors(request):
            model_files.import_model(collection=collection, file=file)
    return redirect("model", collection.uuid)
