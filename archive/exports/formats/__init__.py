"""The writers of the export formats. Each implements `archive.exports.base.ExportWriter`."""
