"""Audits, which bound the error rate of auto-accepted documents by random sampling."""

import math

from django.db import models
from django.utils.translation import gettext_lazy as _

from archive.models.base import UuidModel
from classifier.evaluation.audit import AuditRound


class Audit(UuidModel):
    """An audit of a batch's auto-accepted documents, whose predictions it freezes."""

    class State(models.TextChoices):
        OPEN = "open", _("Open")
        MET = "met", _("Met")
        NOT_SHOWN = "not shown", _("Not Shown")
        FAILED = "failed", _("Failed")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    batch = models.ForeignKey("Batch", models.CASCADE, related_name="audits")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    tolerance = models.PositiveSmallIntegerField(help_text="In percent.")
    round_number = models.PositiveSmallIntegerField()
    population = models.PositiveIntegerField()
    sample_size = models.PositiveIntegerField()
    error_count = models.PositiveIntegerField(null=True)
    error_upper_bound = models.FloatField(null=True)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"Audit of {self.population} documents"

    @property
    def current_round(self) -> AuditRound:
        """The parameters of the sequential test's current round."""
        return AuditRound(self.population, self.tolerance / 100, self.round_number)

    @property
    def statement(self) -> str:
        """The result as a sentence, or "" while there is none."""
        if self.error_upper_bound is None:
            return ""
        counts = _("{error_count:,} wrong in {sample_size:,} checked").format(
            error_count=self.error_count, sample_size=self.sample_size
        )
        if self.sample_size == self.population:
            return _("{counts}: every document was checked").format(counts=counts)
        # Round up, so that the statement never claims more than the bound supports.
        percent = math.ceil(round(self.error_upper_bound * 1000, 6)) / 10
        return _("{counts}: at most {bound} wrong, with 95% confidence").format(
            counts=counts, bound=f"{percent}%"
        )


class AuditItem(models.Model):
    """A document of an audit's population. It is sampled if `sample_index < sample_size`."""

    audit = models.ForeignKey(Audit, models.CASCADE, related_name="items")
    document = models.ForeignKey("Document", models.RESTRICT, related_name="audit_items")
    accepted_type = models.ForeignKey("DocumentType", models.RESTRICT, related_name="+")
    sample_index = models.PositiveIntegerField(help_text="In a random order, drawn once.")
    answer = models.ForeignKey(
        "Decision",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The latest decision made blind in this audit, whether or not it is in force.",
    )
    is_error = models.BooleanField(
        null=True, help_text="Stored with the audit's result, and never changed afterwards."
    )

    class Meta:
        indexes = (models.Index(fields=["audit", "sample_index"]),)

    def __str__(self) -> str:
        return f"Item {self.sample_index} in audit {self.audit_id}"
