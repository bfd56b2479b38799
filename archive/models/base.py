"""Abstract base models, and a type-narrowing helper for nullable fields."""

import uuid

from django.db import models

from archive.names import MAX_NAME_LENGTH


def require_not_none[T](value: T | None) -> T:
    """Return the `value` of a nullable field. Raise `LookupError` if it is `None`."""
    if value is None:
        raise LookupError("A field that must be set is empty.")
    return value


class UuidModel(models.Model):
    """A model with a public UUID, by which URLs and exports refer to it."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True


class NamedModel(UuidModel):
    """A model with a display name, which is compared in its normalized form."""

    name = models.CharField(max_length=MAX_NAME_LENGTH)
    normalized_name = models.TextField(help_text="See `names.normalize_name`.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name
