"""Model versions and their outputs: predictions, explanations and cached embeddings."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from archive.models.base import UuidModel
from classifier.evaluation.thresholds import UNREACHABLE_THRESHOLD


class ModelVersionManager(models.Manager["ModelVersion"]):
    """Defers the two fields that grow with the labels, since most requests load a version."""

    def get_queryset(self) -> models.QuerySet[ModelVersion]:
        """Return all versions, with the large fields deferred."""
        return super().get_queryset().defer("validation_predictions", "label_errors")


class ModelVersion(UuidModel):
    """One training run or imported model of a collection, with its file and evaluation."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Queued")
        ASKING = "asking", _("Asking")
        TRAINING = "training", _("Training")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")
        EXPIRED = "expired", _("Expired")

    UNFINISHED = (State.QUEUED, State.ASKING, State.TRAINING)

    collection = models.ForeignKey("Collection", models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    recipe = models.CharField(max_length=500)
    imported = models.BooleanField(default=False)
    automatic = models.BooleanField(default=False)
    training_snapshot = models.JSONField(
        default=dict, help_text="See `versions.take_training_snapshot`."
    )
    options = models.JSONField(default=dict)
    requires_confirmation = models.BooleanField(
        default=False, help_text="Ask before a long training starts."
    )
    force_activation = models.BooleanField(
        default=False, help_text="Activate it even if it is clearly worse."
    )
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    step = models.TextField(blank=True, help_text="What the worker is doing.")
    error_message = models.TextField(blank=True)
    training_decisions = models.ManyToManyField("Decision", related_name="+")
    report = models.JSONField(default=dict, help_text="A `classifier.evaluation.metrics.Report`.")
    file = models.FileField(max_length=200, blank=True)
    estimate = models.FloatField(null=True, help_text="In seconds, from before it started.")
    seconds_left = models.FloatField(null=True)
    curves = models.JSONField(default=dict, help_text="Each network's loss and accuracy by epoch.")
    types = models.JSONField(default=list, help_text="UUIDs, in the order of the report.")
    validation_predictions = models.JSONField(
        default=dict,
        help_text="A document's id to the index in `types` of its out-of-fold prediction.",
    )
    thresholds = models.JSONField(default=list, help_text="By tolerated percentage.")
    label_errors = models.JSONField(
        default=list, help_text="Rows of decision id, predicted type and probability."
    )
    comparison = models.JSONField(default=dict, help_text="With the version in use at the time.")

    objects = ModelVersionManager()

    class Meta:
        base_manager_name = "objects"
        ordering = ("-number",)
        constraints = (
            models.UniqueConstraint(fields=["collection", "number"], name="one_version_per_number"),
        )

    def __str__(self) -> str:
        return _("Version {number}").format(number=self.number)

    @property
    def is_in_use(self) -> bool:
        """Whether this is its collection's active version."""
        return self.collection.active_version_id == self.pk

    @property
    def threshold(self) -> float | None:
        """The minimum confidence for auto-acceptance, or `None` if no value meets the tolerance."""
        if not self.thresholds:
            return None
        threshold = self.thresholds[self.collection.tolerance]
        return None if threshold == UNREACHABLE_THRESHOLD else threshold

    @property
    def verdict(self) -> str:
        """The comparison with the previously active version as text, or "" without one."""
        if not self.comparison:
            return ""
        summary = _(
            "Of the same {documents:,} documents it got {new_right:,} right, "
            "and version {version} got {old_right:,}."
        ).format_map(self.comparison)
        if self.comparison["clearly_worse"]:
            return f"{_('Clearly worse.')} {summary}"
        return summary


class Prediction(models.Model):
    """A model version's scores for one document, and whether they were auto-accepted."""

    document = models.OneToOneField("Document", models.CASCADE, primary_key=True)
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    doc_type = models.ForeignKey("DocumentType", models.CASCADE, related_name="+")
    confidence = models.FloatField()
    margin = models.FloatField(help_text="The lead over the second type.")
    rank = models.FloatField(default=0, help_text="The sort key of the review queue.")
    is_outlier = models.BooleanField(default=False, help_text="Unlike the type's known documents.")
    accepted = models.BooleanField(default=False)
    threshold = models.FloatField(null=True)
    audit = models.ForeignKey("Audit", models.SET_NULL, null=True, related_name="predictions")
    stale = models.BooleanField(default=False, help_text="Its text, types or tolerance changed.")
    scores = models.JSONField(help_text="A type's UUID to its probability.")

    class Meta:
        indexes = (models.Index(fields=["document"], condition=models.Q(stale=True), name="stale"),)

    def __str__(self) -> str:
        return f"{self.doc_type} at {self.confidence:.0%}"


class Explanation(UuidModel):
    """The image regions and words to which a version attributes a page's score for a type."""

    page = models.ForeignKey("Page", models.CASCADE, related_name="+")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    doc_type = models.ForeignKey("DocumentType", models.CASCADE, related_name="+")
    done = models.BooleanField(default=False)
    overlay = models.BinaryField(default=b"", help_text="A PNG to stretch over the page.")
    words = models.JSONField(default=list, help_text="`Word`'s fields, and a `weight`.")
    error_message = models.TextField(blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["page", "version", "doc_type"], name="explained_once"),
        )

    def __str__(self) -> str:
        return f"Why page {self.page_id} is {self.doc_type}"


class TypeEmbedding(models.Model):
    """The cached text embedding of a document type's name or description."""

    cache_key = models.CharField(primary_key=True, max_length=64)
    vector = models.BinaryField(help_text="float32")

    def __str__(self) -> str:
        return self.cache_key


class ClassificationRequest(UuidModel):
    """A file to classify without ingesting it. Delivering the result deletes row and file."""

    collection = models.ForeignKey("Collection", models.CASCADE, related_name="+")
    file = models.FileField(max_length=200)
    result = models.JSONField(null=True)
    error_message = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Classification request {self.uuid}"
