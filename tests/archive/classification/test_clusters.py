"""Clustering in a collection without types."""

import re

from django.urls import reverse

from archive.documents import collections
from archive.jobs.outbox import enqueue_prediction


def test_cluster_naming_labels_all_members_and_can_be_undone(add_documents, run_jobs, client, user):
    collection = collections.ensure_collection(name="new")
    add_documents(24, batch=collections.ensure_batch(collection=collection, name="box"))
    enqueue_prediction(collection=collection)
    run_jobs()
    client.force_login(user)
    url = reverse("groups", args=[collection.uuid])
    members = client.get(url).context["clusters"][0]

    response = client.post(url, {"name": "Deed", "document": [member.uuid for member in members]})
    assert collection.documents.filter(confirmed_type__name="Deed").count() == len(members) > 1

    undo_form = dict(re.findall(r'name="(action|new_type)" value="(.+?)"', response.text))
    undo_url = reverse("undo-naming", args=[collection.uuid], query={"page": 2})
    assert client.post(undo_url, undo_form).url == f"{url}?page=2"
    assert not collection.documents.confirmed().exists()
    assert not collection.types.active().exists()
