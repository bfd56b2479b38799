"""Checks a member's role against the kind of training that they request."""

from collections.abc import Mapping
from typing import Any

from archive.accounts import permissions
from archive.classification import versions
from archive.models import Collection, ModelVersion
from archive.models.accounts import Role


def request_training_with_role(
    *,
    collection: Collection,
    role: Role,
    recipe: str | None = None,
    options: Mapping[str, Any] | None = None,
    requires_confirmation: bool = False,
    force_activation: bool = False,
) -> ModelVersion:
    """Queue a new version, or raise `PermissionDenied` if `role` is too low.

    A reviewer may retrain. `recipe`, `options` and `force_activation` require an archivist.
    """
    is_retraining = recipe is None and options is None and not force_activation
    permissions.require_role(role, Role.REVIEWER if is_retraining else Role.ARCHIVIST)
    return versions.request_training(
        collection=collection,
        recipe=recipe,
        options=options,
        requires_confirmation=requires_confirmation,
        force_activation=force_activation,
    )
