"""Access restrictions, keyed by file content."""

from django.db import models


class PageRestriction(models.Model):
    """A restriction on one page of a file's content, under whatever name the file is stored.

    A document is restricted if and only if one of its pages has a row that is not lifted.
    `Document.restricted` caches that. The rows outlive the files, so deleting lifts nothing.
    """

    collection = models.ForeignKey("Collection", models.CASCADE, related_name="restrictions")
    sha256 = models.CharField(max_length=64)
    page_number = models.PositiveIntegerField()
    imposing_action = models.UUIDField(db_index=True)
    lifting_action = models.UUIDField(null=True, db_index=True)

    class Meta:
        indexes = (models.Index(fields=["sha256", "page_number"]),)

    def __str__(self) -> str:
        return f"Restriction of {self.sha256}, page {self.page_number}"
