"""Former names of renamed or deleted objects, which may still be referenced."""

from django.db import models


class Alias(models.Model):
    """A former name. It resolves commands such as `watch`, unless it is a current name again."""

    normalized_name = models.TextField(help_text="See `names.normalize_name`.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.normalized_name


class CollectionAlias(Alias):
    """A former name of `collection`."""

    collection = models.ForeignKey("Collection", models.CASCADE, related_name="aliases")


class BatchAlias(Alias):
    """A former name of `batch`."""

    batch = models.ForeignKey("Batch", models.CASCADE, related_name="aliases")


class TypeTombstone(models.Model):
    """Marks a type as deleted. Its row stays: model files and past decisions reference it."""

    doc_type = models.OneToOneField(
        "DocumentType", models.CASCADE, primary_key=True, related_name="tombstone"
    )

    def __str__(self) -> str:
        return f"Tombstone of type {self.pk}"
