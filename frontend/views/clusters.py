"""Views for labeling clusters of similar documents."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from archive.classification import clusters
from archive.classification.auto_clustering import ensure_clusters
from archive.models import Collection, Job
from archive.models.accounts import Role
from archive.review import cluster_labeling
from frontend.forms.review import ClusterLabelForm, UndoActionForm
from frontend.views.base import (
    flash_request_errors,
    get_request_user,
    paginate_rows,
    parse_form,
    require_collection_role,
    require_membership,
)
from frontend.views.label_import import undo_posted_action

CLUSTER_PAGE_SIZE = 4
MAX_DOCUMENTS_PER_CLUSTER = 60


@require_collection_role(Role.ARCHIVIST)
def label_clusters(request: HttpRequest, collection: Collection) -> HttpResponse:
    """List the clusters of unconfirmed documents, and label the checked documents on POST."""
    labeling = None
    if request.method == "POST":
        data = parse_form(request, ClusterLabelForm).cleaned_data
        with flash_request_errors(request):
            labeling = cluster_labeling.label_documents(
                collection=collection,
                document_ids=data["document"],
                type_name=data["name"],
                by=get_request_user(request),
            )
    ensure_clusters(collection=collection)
    page = paginate_rows(request, clusters.list_cluster_numbers(collection), CLUSTER_PAGE_SIZE)
    querysets = [clusters.get_cluster_documents(collection, number) for number in page]
    context = {
        "collection": collection,
        "page": page,
        "clusters": [
            documents.with_details()[:MAX_DOCUMENTS_PER_CLUSTER] for documents in querysets
        ],
        "unclustered_count": clusters.get_unclustered_documents(collection).count(),
        "is_clustering": collection.jobs.filter(kind=Job.Kind.CLUSTER).exists(),
        "types": collection.types.active(),
        "labeling": labeling,
    }
    return render(request, "frontend/clusters.html", context)


@require_POST
@require_membership
def request_clustering(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Queue a job that clusters the unconfirmed documents again."""
    clusters.request_clustering(collection=collection)
    return redirect("groups", collection.uuid)


@require_POST
@require_membership
def undo_labeling(request: HttpRequest, collection: Collection) -> HttpResponse:
    """Undo the labeling of a cluster, and retire the type that it created."""
    form = parse_form(request, UndoActionForm)
    undo_posted_action(request, collection, form)
    if type_id := form.cleaned_data["new_type"]:
        cluster_labeling.retire_unused_type(collection=collection, type_id=type_id)
    return redirect(reverse("groups", args=[collection.uuid], query=request.GET))
