"""The layouts, encodings and cell values of a label sheet."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook, load_workbook

from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.models import ExportedRow
from archive.review import decisions
from tests.support.labels import get_labels, import_sheet


@pytest.mark.parametrize(
    "sheet",
    [
        "path,type\nletters/é.tif,letter\n",
        "\ufeffType;Path\r\nLETTER;letters/é.tif\r\n;\r\n",
        "Labels for box 1\n\n File name \tnote\tDocument type\n\nletters\\É.TIF\tx\t letter \n",
        'sep=,\npath, type\n"./letters/e\u0301.tif", "letter"',
        "path,type\ré.tif,letter\r",
        "path,type\nD:\\scans\\Box 1\\letters\\é.tif,letter\n",
    ],
)
def test_parser_accepts_common_csv_layouts(collection, add_document, sheet):
    add_document("letters/é.tif")
    assert import_sheet(collection, sheet).problems == []
    assert get_labels(collection) == {"letters/é.tif": "letter"}


@pytest.mark.parametrize(
    ("sheet", "expected_message"),
    [
        ("a.tif,letter", "no header row"),
        ("path,type\né.tif,letter".encode("cp1252"), "CSV UTF-8"),
        ("path,type,Type\na,b,c", "Two columns"),
    ],
)
def test_parser_explains_unusable_sheet(collection, sheet, expected_message):
    with pytest.raises(InvalidRequestError, match=expected_message):
        import_sheet(collection, sheet)


def test_parser_reads_every_worksheet_and_rejects_truncated_workbook(collection, add_document):
    for path in ("1923", "b.tif"):
        add_document(path)
    workbook, file = Workbook(), io.BytesIO()
    workbook.active.append(["Notes on box 1"])
    for rows in (
        [["Box 1"], [], [None, "File name", "Type"], [None, 1923, " Letter "]],
        [["type", "path"], [], [42, "B.TIF"]],
    ):
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(file)
    assert import_sheet(collection, file.getvalue()).problems == []
    assert get_labels(collection) == {"1923": "letter", "b.tif": "42"}
    with pytest.raises(InvalidRequestError, match="damaged"):
        import_sheet(collection, file.getvalue()[:900])


@pytest.mark.parametrize("format_name", ["csv", "xlsx"])
@pytest.mark.parametrize("name", ["=SUM(A1)", "../x", "'=1", "-", "007", "@a;b", 'a "b", c'])
def test_special_characters_survive_export_and_import(
    collection, add_document, export_collection, format_name, name
):
    document = add_document(f"{name}.tif")
    doc_type = collections.ensure_type(collection=collection, name=name)
    decision = decisions.confirm_type(document=document, doc_type=doc_type, by=None)
    sheet = export_collection(format_name)
    if format_name == "csv":
        assert b",=" not in sheet
        sheet = sheet.replace(b"document_id", b"other")
    else:
        assert "f" not in {cell.data_type for cell in load_workbook(io.BytesIO(sheet)).active[2]}
    decisions.undo_decision(decision=decision, by=None)
    # Without its record, the export is like one from another collection.
    ExportedRow.objects.all().delete()
    assert import_sheet(collection, sheet).new_types == []
    assert get_labels(collection) == {f"{name}.tif": name}


def test_error_values_do_not_become_types(collection, add_document):
    add_document("a.tif")
    values = ["#N/A", "#REF!", "#DIV/0!", "#NAME?", "#SPILL!", "#NV", "#¡VALOR!", "Err:502", "###"]
    rows = "".join(f"a.tif,{value}\n" for value in [*values, "#1 priority"])
    result = import_sheet(collection, f"path,type\n{rows}".encode())
    for value, problem in zip(values, result.problems, strict=True):
        assert f"“type” is “{value}”, a spreadsheet error" in problem
    assert get_labels(collection) == {"a.tif": "#1 priority"}


def test_workbook_error_cells_are_reported(collection, add_document):
    add_document("a.tif")
    workbook, file = Workbook(), io.BytesIO()
    for row in (["path", "type"], ["a.tif", "#NUM!"], ["#REF!", "letter"]):
        workbook.active.append(row)
    assert workbook.active["B2"].data_type == "e"
    workbook.save(file)
    type_problem, path_problem = import_sheet(collection, file.getvalue()).problems
    assert "“type” is “#NUM!”" in type_problem
    assert "“path” is “#REF!”" in path_problem


@pytest.mark.parametrize(("encoding", "separator"), [("windows-1252", ";"), ("utf-16", "\t")])
def test_api_decodes_named_encoding(api_client, collection, add_document, encoding, separator):
    add_document("é.tif")
    content = f"path{separator}type\r\né.tif{separator}Reçu\r\n".encode(encoding)

    def post_sheet(**fields):
        data = {"file": SimpleUploadedFile("labels.txt", content), **fields}
        return api_client.post(f"/api/collections/{collection.uuid}/labels/", data).json()

    assert "--encoding" in post_sheet()["detail"]
    post_sheet(encoding=encoding)
    assert get_labels(collection) == {"é.tif": "Reçu"}


def test_unknown_encoding_is_refused(collection):
    with pytest.raises(InvalidRequestError, match="“encoding” is “klingon”"):
        import_sheet(collection, b"path,type", encoding="klingon")
