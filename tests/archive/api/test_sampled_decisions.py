from archive.models import Prediction
from archive.review import audits, decisions


def test_decision_list_omits_documents_that_await_the_auditor(
    api_client, trained_collection, batch
):
    document = batch.documents.get(scan__path="new/letter.png")
    Prediction.objects.filter(document=document).update(accepted=True)
    audit = audits.start_audit(batch=batch)
    decisions.confirm_type(document=document, doc_type=document.doc_type, by=None, route="import")

    def list_document_ids():
        response = api_client.get(f"/api/collections/{trained_collection.uuid}/decisions/")
        return {row["document"] for row in response.json()["results"]}

    ids_during_audit = list_document_ids()
    audits.withdraw_audit(audit=audit)
    assert list_document_ids() - ids_during_audit == {str(document.uuid)}
    assert len(ids_during_audit) == 9
