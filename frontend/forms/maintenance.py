"""Forms for the trash and for retrying failed work."""

from datetime import datetime
from uuid import UUID

from django import forms

from frontend.forms.fields import RawTextField, UuidListField


class RetryFailureForm(forms.Form):
    """`failure` is the id of a failed batch or model version."""

    failure = forms.UUIDField(required=False)


class TrashScansForm(forms.Form):
    """Moves the listed scans or, with `whole`, their whole batch to the trash."""

    whole = forms.BooleanField(required=False)
    scan = UuidListField()


class RestoreItemsForm(forms.Form):
    """Restores items from a collection's trash."""

    item = UuidListField()


class EmptyTrashForm(forms.Form):
    """Purges the items that the page listed, if the confirmation `sure` is checked."""

    sure = forms.BooleanField(required=False)
    listed_items = RawTextField()

    def clean_listed_items(self) -> dict[UUID, datetime]:
        """Parse `id,timestamp` pairs. They share one field because Django limits field counts."""
        pairs = (pair.split(",") for pair in self.cleaned_data["listed_items"].split())
        try:
            return {
                UUID(item_id): datetime.fromisoformat(timestamp) for item_id, timestamp in pairs
            }
        except ValueError as error:
            raise forms.ValidationError("Expected `id,timestamp` pairs.") from error


class TrashedCollectionForm(forms.Form):
    """Restores a collection from the trash or, if the confirmation `sure` is checked, purges it.

    `binned` is the collection's deletion time when the page was rendered.
    """

    collection = forms.UUIDField(required=False)
    restore = forms.BooleanField(required=False)
    sure = forms.BooleanField(required=False)
    binned = RawTextField()

    def clean_binned(self) -> datetime | None:
        """Parse the ISO 8601 timestamp, which only a purge requires."""
        if self.cleaned_data["restore"] or not self.cleaned_data["sure"]:
            return None
        try:
            return datetime.fromisoformat(self.cleaned_data["binned"])
        except ValueError as error:
            raise forms.ValidationError("Expected an ISO 8601 timestamp.") from error
