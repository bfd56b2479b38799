"""The history of exports and imports that a label import depends on."""

from django.db import models


class ExportedRow(models.Model):
    """A distinct state in which a document was exported. It tells edited rows from unedited."""

    document = models.ForeignKey("Document", models.CASCADE, related_name="+", db_index=False)
    is_confirmed = models.BooleanField()
    type_name = models.TextField(blank=True, help_text="At the time of the export.")
    type_uuid = models.UUIDField(null=True, help_text="The type may have been deleted since.")
    decided_by = models.TextField(blank=True)
    model_version = models.CharField(max_length=10, blank=True)
    is_inferred = models.BooleanField(
        default=False, help_text="Derived from a decision that predates this table."
    )
    has_imported_edit = models.BooleanField(default=False)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=[
                    "document",
                    "is_confirmed",
                    "type_name",
                    "decided_by",
                    "model_version",
                    "is_inferred",
                ],
                name="one_row_per_exported_state",
            ),
        )

    def __str__(self) -> str:
        return f"{self.type_name} for document {self.document_id}"


class ImportedType(models.Model):
    """A document type that a label import created."""

    doc_type = models.OneToOneField("DocumentType", models.CASCADE, related_name="+")
    action = models.UUIDField(null=True, help_text="That of the import's decisions.")
    is_undone = models.BooleanField(default=False, help_text="Undoing the import retired it.")

    def __str__(self) -> str:
        return f"{self.doc_type} from import {self.action}"
