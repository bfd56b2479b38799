"""Exports and imports model files.

A stored model identifies its types by UUID. An exported one identifies them by name, so that it
works in another installation.
"""

import io
from typing import IO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.http import HttpResponse
from django.utils.translation import gettext as _

from archive.classification import versions
from archive.classification.options import TrainingOptionsForm, clean_options
from archive.documents import collections
from archive.errors import InvalidRequestError
from archive.exports.packaging import slugify_collection_name
from archive.exports.responses import build_attachment_headers
from archive.models import Collection, ModelVersion
from classifier.errors import ClassifierError
from classifier.recipes import find_recipe
from classifier.serialization import deserialize_states, serialize_states

MAX_FILE_BYTES = 4 * 2**30


def export_model(*, version: ModelVersion) -> bytes:
    """Return the model file of a finished `version`, with type names in place of UUIDs."""
    if version.state != ModelVersion.State.DONE:
        raise InvalidRequestError(_("{version} has not finished training.").format(version=version))
    names_by_uuid = version.collection.get_type_names()
    type_names = [names_by_uuid[type_uuid] for type_uuid in version.types]
    with version.file.open() as file, deserialize_states(file.read()) as (metadata, states):
        return serialize_states({**metadata, "types": type_names}, states)


def download_model(version: ModelVersion) -> HttpResponse:
    """Return a response with the exported model file as an attachment."""
    filename = f"{slugify_collection_name(version.collection)}-{version.number}.safetensors"
    return HttpResponse(
        export_model(version=version),
        content_type="application/octet-stream",
        headers=build_attachment_headers(filename),
    )


def import_model(*, collection: Collection, file: IO[bytes]) -> ModelVersion:
    """Store an exported model as a new version, and create the types that `collection` lacks.

    A worker then verifies that the model can predict, and activates it.
    """
    if file.seek(0, io.SEEK_END) > MAX_FILE_BYTES:
        raise InvalidRequestError(
            _("The file is larger than {limit} GB, so it is no model.").format(
                limit=MAX_FILE_BYTES // 2**30
            )
        )
    file.seek(0)
    try:
        # The context manager also reports a missing metadata key as a damaged file.
        with deserialize_states(file.read()) as (metadata, states):
            recipe = find_recipe(str(metadata["recipe"])).name
            options = {name: metadata["options"][name] for name in TrainingOptionsForm.base_fields}
            type_names = [str(name) for name in metadata["types"]]
    except ClassifierError as error:
        raise InvalidRequestError(str(error)) from error
    version = ModelVersion(
        collection=collection,
        recipe=recipe,
        options=clean_options(options),
        force_activation=True,
        imported=True,
    )
    doc_types = [collections.ensure_type(collection=collection, name=name) for name in type_names]
    if len(set(doc_types)) < len(type_names):
        raise InvalidRequestError(_("Two of the model's types have the same name."))
    type_uuids = [str(doc_type.uuid) for doc_type in doc_types]
    content = serialize_states({**metadata, "types": type_uuids}, states)
    version.file = default_storage.save(versions.get_model_file_name(version), ContentFile(content))
    return versions.enqueue_new_version(version)
