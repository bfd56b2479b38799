"""Streamed and stored exports as HTTP responses."""

from tests.support.validation import parse_xlsx


def test_streamed_export_reports_refused_file_count(collection, refused_file, api_client):
    url = f"/api/collections/{collection.uuid}/export/csv/"
    assert api_client.get(url).headers["Pigeonhole-Refused-Files"] == "1"
    assert api_client.get(url, {"folder": "a"}).headers["Pigeonhole-Refused-Files"] == "0"


def test_search_result_is_downloadable_once_written(api_client, trained_collection, run_jobs):
    url = f"/api/collections/{trained_collection.uuid}/exports/"
    export = api_client.post(
        url, {"format": "xlsx", "filters": {"q": "kindly"}}, format="json"
    ).json()
    file_url = f"{url}{export['id']}/file/"
    assert api_client.get(file_url).status_code == 404
    run_jobs()
    response = api_client.get(file_url)
    assert response["Content-Disposition"] == 'attachment; filename="town-archive.xlsx"'
    assert [row["type"] for row in parse_xlsx(response.getvalue())] == ["letter"] * 4
