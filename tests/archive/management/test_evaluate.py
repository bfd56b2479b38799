"""The `evaluate` command."""

import io

import pytest
from django.core.management import CommandError, call_command

from classifier.experiments.datasets import find_labeled_files
from tests.support.scans import make_documents, write_scan_directory


def run_evaluate(*arguments):
    """Run the command, and return its standard output."""
    output = io.StringIO()
    call_command("evaluate", *map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


def test_evaluate_prints_hassanpour_table_for_text_files(db, tmp_path):
    for index, (document, label) in enumerate(zip(*make_documents([103, 103]), strict=True)):
        (tmp_path / label).mkdir(exist_ok=True)
        (tmp_path / label / f"{index}.txt").write_text(document.text)
    table = run_evaluate(tmp_path, "--paper=hassanpour", "--epochs=5")
    assert "160 documents to train on, 40 to validate and 6 to test. 5 splits." in table
    assert "| bow-10k | 5 | 100.0% | 0.0% |" in table


def test_evaluate_prints_each_component_and_fusion_for_scans(db, tmp_path):
    scan_directory = write_scan_directory(tmp_path / "scans", range(3))
    options = ["--recipe=squeezenet+bow-1k+text", "--epochs=1", "--random-weights"]
    options += ["--work", tmp_path / "work"]
    table = run_evaluate(scan_directory, "--paper=dauphinee", *options)
    rows = [line.split(" | ")[0][2:] for line in table.splitlines() if "%" in line]
    fusions = ["squeezenet + bow-1k", "squeezenet + text", "all together"]
    assert rows == ["squeezenet", "bow-1k", "text", *fusions]
    with pytest.raises(CommandError, match="1 refused"):
        run_evaluate(scan_directory, "--paper=hassanpour", *options)


def test_find_labeled_files_reads_rvl_cdip_layout(tmp_path):
    (tmp_path / "labels").mkdir()
    for name, label in (("train", 0), ("val", 1), ("test", 15)):
        (tmp_path / "labels" / f"{name}.txt").write_text(f"imagesa/a/{name}.tif {label}\n")
    files = find_labeled_files(tmp_path)
    assert [(file.label, file.split) for file in files] == [
        ("0", "train"),
        ("1", "validation"),
        ("15", "test"),
    ]
    assert files[0].path == tmp_path / "images/imagesa/a/train.tif"
