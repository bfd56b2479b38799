"""The endpoints under `groups/`."""

from archive.models import Document, Job


def test_list_orders_documents_by_rank(collection_api, add_document):
    uuids = []
    for index, (cluster, rank) in enumerate([(1, 1), (1, 0), (2, 0)]):
        document = add_document(f"{index}.png")
        Document.objects.filter(pk=document.pk).update(cluster=cluster, cluster_rank=rank)
        uuids.append(str(document.uuid))
    expected = [
        {"number": 1, "documents": [uuids[1], uuids[0]]},
        {"number": 2, "documents": [uuids[2]]},
    ]
    assert collection_api.get("groups/").json()["results"] == expected
    assert collection_api.get("groups/2/").json() == expected[1]


def test_create_queues_one_clustering_job(collection_api, collection):
    assert [collection_api.post("groups/").status_code for _ in range(2)] == [202, 202]
    assert collection.jobs.filter(kind=Job.Kind.CLUSTER).count() == 1
