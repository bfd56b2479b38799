"""The export formats, by the name that the API and the command line use.

To add a format, implement `base.ExportWriter` in `formats/` and register it here. The export page,
the API, the command and the contract test all read this registry.
"""

from django.utils.translation import gettext_lazy as _

from archive.exports.base import ExportFormat

FORMATS = {
    "csv": ExportFormat(
        title="CSV",
        description=_("One row per document. Opens in Excel or LibreOffice."),
        writer_path="archive.exports.formats.tables.write_csv",
        suffix="csv",
        streaming_content_type="text/csv; charset=utf-8",
    ),
    "xlsx": ExportFormat(
        title="Excel",
        description=_("The same, with each document's reference code, title and date."),
        writer_path="archive.exports.formats.xlsx.write_xlsx",
        suffix="xlsx",
    ),
    "jsonl": ExportFormat(
        title="JSON Lines",
        description=_(
            "The same, with every type's score and each page's text. For other programs."
        ),
        writer_path="archive.exports.formats.tables.write_jsonl",
        suffix="jsonl",
        streaming_content_type="application/jsonl",
    ),
    "folders": ExportFormat(
        title=_("Folders by type"),
        description=_("A folder for each type, with copies of the originals."),
        writer_path="archive.exports.formats.document_files.write_type_directories",
        omits_restricted=True,
    ),
    "pdf": ExportFormat(
        title=_("Searchable PDF"),
        description=_("A PDF/A file of each document, with its text behind the image."),
        writer_path="archive.exports.formats.document_files.write_pdfs",
        omits_restricted=True,
    ),
    "alto": ExportFormat(
        title="ALTO",
        description=_("Each page's words and their places, as XML."),
        writer_path="archive.exports.formats.alto.write_alto",
        omits_restricted=True,
    ),
    "bag": ExportFormat(
        title=_("BagIt for Archivematica"),
        description=_(
            "The originals with checksums, descriptions, rights and events. Restricted ones too."
        ),
        writer_path="archive.exports.formats.bagit.write_bag",
        preserves_originals=True,
    ),
    "atom": ExportFormat(
        title="AtoM",
        description=_("A sheet of draft descriptions, arranged by your folders."),
        writer_path="archive.exports.formats.atom.write_atom",
        suffix="csv",
    ),
    "archivesspace": ExportFormat(
        title="ArchivesSpace",
        description=_("A sheet of unpublished archival objects, arranged by your folders."),
        writer_path="archive.exports.formats.archivesspace.write_archivesspace",
        suffix="csv",
        requires_ead_id=True,
    ),
    "iiif": ExportFormat(
        title="IIIF",
        description=_("A manifest for each batch, with page images, to put on a web server."),
        writer_path="archive.exports.formats.iiif.write_iiif",
        omits_restricted=True,
        requires_http_base_url=True,
    ),
}
