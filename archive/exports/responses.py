"""Builds the HTTP responses that download exports and originals."""

from django.http import FileResponse, Http404, StreamingHttpResponse
from django.utils.http import content_disposition_header

from archive.exports.context import ExportContext
from archive.exports.filenames import sanitize_filename
from archive.exports.packaging import generate_content, slugify_collection_name
from archive.exports.registry import FORMATS
from archive.models import Export, Scan
from archive.search.filters import DocumentQuery

# Media types by format name.
STREAMED_FORMATS = {
    name: export_format.streaming_content_type
    for name, export_format in FORMATS.items()
    if export_format.streaming_content_type
}


def stream_export(selection: DocumentQuery, format_name: str) -> StreamingHttpResponse:
    """Stream an export without a job. Raise `Http404` unless it is in `STREAMED_FORMATS`."""
    if format_name not in STREAMED_FORMATS:
        raise Http404
    context = ExportContext(selection, FORMATS[format_name])
    headers = build_attachment_headers(
        f"{slugify_collection_name(selection.collection)}.{context.format.suffix}"
    )
    headers["Pigeonhole-Refused-Files"] = str(context.find_omitted_scans().count())
    return StreamingHttpResponse(
        generate_content(context), content_type=STREAMED_FORMATS[format_name], headers=headers
    )


def download_export(export: Export) -> FileResponse:
    """Return the file of `export` as an attachment. Raise `Http404` unless its state is done."""
    if export.state != Export.State.DONE:
        raise Http404(f"The export's state is {export.state}. {export.status_message}".strip())
    suffix = FORMATS[export.format].suffix
    format_label = "" if suffix == export.format else f"-{export.format}"
    filename = f"{slugify_collection_name(export.collection)}{format_label}.{suffix}"
    return FileResponse(export.file.open(), as_attachment=True, filename=filename)


def download_original(scan: Scan) -> FileResponse:
    """Return the original of `scan` as an attachment. Raise `Http404` if it failed fixity.

    The media type is always generic, so that a browser never executes uploaded content.
    """
    if scan.fixity_error:
        raise Http404("The stored original is missing or has changed.")
    return FileResponse(
        scan.original.open(),
        as_attachment=True,
        filename=sanitize_filename(scan.path.rpartition("/")[2]),
        content_type="application/octet-stream",
    )


def build_attachment_headers(name: str) -> dict[str, str | None]:
    """Return the headers that make a browser save the response as the file `name`."""
    return {"Content-Disposition": content_disposition_header(True, name)}
