"""The rows of the CSV and JSON Lines exports."""

import csv
import json

import pytest

HEADER = (
    "document_id,batch,path,sha256,first_page,last_path,last_page,"
    "type,status,confidence,decided_by,recipe,model_version,restricted"
)


def test_csv_has_fixed_header_and_original_order(export_collection, add_document, monkeypatch):
    monkeypatch.setattr("archive.exports.context.ROW_CHUNK_SIZE", 2)
    for path in ("scan10.tif", "scan2.tif", "scan1.tif"):
        add_document(path)
    lines = export_collection("csv").decode("utf-8-sig").splitlines()
    assert lines[0] == HEADER
    assert [(row["path"], row["status"], row["type"]) for row in csv.DictReader(lines)] == [
        (f"scan{number}.tif", "unsorted", "") for number in (1, 2, 10)
    ]


def test_jsonl_has_provenance_and_scores_of_suggestion(trained_collection, export_collection):
    rows = {row["path"]: row for row in map(json.loads, export_collection("jsonl").splitlines())}
    row = rows["new/minutes.png"]
    assert (row["type"], row["status"], row["decided_by"]) == ("minutes", "suggested", "model")
    assert (row["recipe"], row["model_version"]) == ("standard", 1)
    assert row["scores"]["minutes"] == row["confidence"] > 0.5
    assert sum(row["scores"].values()) == pytest.approx(1, abs=0.001)
    assert "committee" in row["pages"][0]["text"]
    assert (rows["letter/0.png"]["status"], rows["letter/0.png"]["recipe"]) == ("confirmed", None)
