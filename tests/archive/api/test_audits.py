"""The endpoints under `audits/`."""

import pytest

from archive.models import Audit, Prediction
from tests.support.audits import answer_sample


@pytest.fixture
def audit(trained_collection, batch, collection_api):
    """The response that started an audit of the three predicted documents."""
    trained_collection.tolerance = 20
    trained_collection.save(update_fields=["tolerance"])
    Prediction.objects.filter(document__confirmed_type=None).update(
        accepted=True, doc_type=trained_collection.types.get(name="letter")
    )
    return collection_api.post("audits/", batch=batch.uuid).json()


def test_finish_counts_errors_once_sample_is_answered(audit, collection_api, user):
    path = f"audits/{audit['id']}/"
    assert (audit["state"], audit["population"], audit["tolerance"]) == ("open", 3, 20)
    assert len(audit["to_check"]) == audit["sample_size"] > 0
    assert collection_api.list_values("audits/", "id") == [audit["id"]]
    assert "still to be checked" in collection_api.post(f"{path}finish/").json()["detail"]

    answer_sample(Audit.objects.get(), user)
    result = collection_api.post(f"{path}finish/").json()
    assert (result["state"], result["wrong"], result["to_check"]) == ("met", 0, [])
    assert collection_api.get(path).json() == result


def test_enlarge_reopens_inconclusive_audit(audit, collection_api):
    path = f"audits/{audit['id']}/enlarge/"
    assert "this audit is open" in collection_api.post(path).json()["detail"]
    Audit.objects.update(state=Audit.State.NOT_SHOWN, sample_size=1, error_count=0)
    result = collection_api.post(path).json()
    assert (result["state"], result["wrong"], result["sample_size"]) == ("open", None, 3)


def test_withdraw_returns_documents_to_review(audit, collection_api):
    assert collection_api.post(f"audits/{audit['id']}/withdraw/").json()["state"] == "withdrawn"
    assert collection_api.get("documents/", status="suggested").json()["count"] == 3
