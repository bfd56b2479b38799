"""Form fields that only parse. The services validate the values and word the error messages."""

from typing import Any
from uuid import UUID

from django import forms


class RawTextField(forms.Field):
    """Text exactly as it was posted, or `default` if the request does not have the field."""

    def __init__(self, *, default: str | None = "") -> None:
        super().__init__(required=False)
        self.default = default

    def to_python(self, value: str | None) -> str | None:
        return self.default if value is None else value


class UsernameField(RawTextField):
    """A username without NUL characters, which PostgreSQL rejects in a query."""

    def to_python(self, value: str | None) -> str:
        return (value or "").replace("\0", "")


class TextListField(forms.Field):
    """All values that were posted under the field's name."""

    widget = forms.MultipleHiddenInput

    def __init__(self) -> None:
        super().__init__(required=False)

    def to_python(self, value: list[str] | None) -> list[Any]:
        return list(value or ())


class UuidListField(TextListField):
    """All UUIDs that were posted under the field's name. Empty values are ignored."""

    def to_python(self, value: list[str] | None) -> list[UUID]:
        try:
            return [UUID(text) for text in value or () if text]
        except ValueError as error:
            raise forms.ValidationError("Expected UUIDs.", code="invalid") from error


class UploadField(forms.Field):
    """An uploaded file of any name and size, or None."""

    widget = forms.FileInput

    def __init__(self) -> None:
        super().__init__(required=False)
