"""A client's whole workflow, with real OCR and the real encoder."""

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.scans import draw_page, encode_pages


def test_api_uploads_trains_reviews_and_exports(api_client, run_jobs, real_label_embeddings):
    def create_resource(url, **fields):
        response = api_client.post(url, fields)
        assert response.status_code == 201, response.json()
        return response.json()["id"]

    prefix = f"/api/collections/{create_resource('/api/collections/', name='Estate')}"
    invoice_id = create_resource(f"{prefix}/types/", name="invoice")
    batch_url = f"{prefix}/batches/{create_resource(f'{prefix}/batches/', name='box')}"
    scans = [("a", "letter", "letter"), ("b", "invoice", ""), ("c", "invoice", "")]
    for stem, type_name, label in scans:
        file = SimpleUploadedFile("scan", encode_pages(draw_page(type_name, stem)))
        create_resource(f"{batch_url}/scans/", file=file, path=f"x/{stem}.png", type=label)
    assert not api_client.get(f"{batch_url}/").json()["progress"]["finished"]
    run_jobs()

    label_file = SimpleUploadedFile("labels.csv", b"path,type\nx/b.png,invoice")
    assert api_client.post(f"{prefix}/labels/", {"file": label_file}).json()["confirmed"] == 1
    version_id = create_resource(f"{prefix}/versions/")
    run_jobs()
    assert api_client.get(f"{prefix}/versions/{version_id}/").json()["in_use"]

    [document] = api_client.get(f"{prefix}/documents/queue/").json()["results"]
    assert (document["path"], document["type"]) == ("x/c.png", "invoice")
    decision_id = create_resource(
        f"{prefix}/decisions/", document=document["document_id"], type=invoice_id
    )
    assert api_client.get(f"{prefix}/documents/?status=confirmed").json()["count"] == 3
    create_resource(f"{prefix}/decisions/{decision_id}/undo/")
    assert b"invoice,suggested" in api_client.get(f"{prefix}/export/csv/").getvalue()
