"""Exports that a worker writes for download. They expire after a retention period."""

from django.db import models
from django.utils.translation import gettext as _

from archive.models.base import UuidModel


class Export(UuidModel):
    """A requested export, with its options, progress and output file."""

    class State(models.TextChoices):
        WAITING = "waiting"
        DONE = "done"
        FAILED = "failed"
        WITHDRAWN = "withdrawn"

    class ArchivesSpaceVersion(models.TextChoices):
        V4 = "4", "3.5 or 4"
        V5 = "5", "5"

    class WithdrawalReason(models.TextChoices):
        BINNED = "binned"
        RESTRICTED = "restricted"

    collection = models.ForeignKey("Collection", models.CASCADE, related_name="exports")
    by = models.ForeignKey("User", models.PROTECT, related_name="+")
    format = models.CharField(max_length=20)
    filters = models.JSONField(default=dict)
    base_url = models.TextField(blank=True)
    ead_id = models.TextField(blank=True)
    archivesspace_version = models.CharField(
        max_length=10,
        choices=ArchivesSpaceVersion,
        default=ArchivesSpaceVersion.V4,
        help_text="Selects the columns of the links under `base_url`.",
    )
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    total = models.PositiveIntegerField(default=0)
    done = models.PositiveIntegerField(default=0)
    seconds_left = models.FloatField(null=True)
    error_message = models.TextField(blank=True, help_text="Why it failed, or what it left out.")
    file = models.FileField(max_length=200, blank=True)
    size = models.BigIntegerField(default=0)
    has_items = models.BooleanField(
        default=False, help_text="If false, a finished export may contain any scan."
    )
    withdrawn_at = models.DateTimeField(null=True)
    withdrawal_reason = models.CharField(max_length=10, choices=WithdrawalReason, blank=True)
    withdrawal_scan = models.ForeignKey("Scan", models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"Export as {self.format}"

    @property
    def status_message(self) -> str:
        """The reason why the export failed or was withdrawn, or what it omits."""
        if self.state != self.State.WITHDRAWN:
            return self.error_message
        if self.withdrawal_reason == self.WithdrawalReason.RESTRICTED:
            message = _("Withdrawn because a document in {path} was restricted. Export again.")
        else:
            message = _("Withdrawn because {path} was moved to the bin. Export again.")
        return message.format(path=self.withdrawal_scan or _("a file"))


class ExportItem(models.Model):
    """A page that an export contains or, if `page` is null, a whole scan."""

    export = models.ForeignKey(Export, models.CASCADE, related_name="items")
    scan = models.ForeignKey("Scan", models.CASCADE, related_name="+")
    page = models.ForeignKey("Page", models.SET_NULL, null=True, related_name="+")
    is_marked_restricted = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Scan {self.scan_id} in export {self.export_id}"
