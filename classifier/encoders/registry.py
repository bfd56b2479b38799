"""The encoders by id. Importing this module does not import torch.

An id names an embedding space. It is stored with embeddings and model files, so that two spaces
never mix. Any change of weights, preprocessing or pooling therefore needs a new id.
"""

from functools import cache
from pkgutil import resolve_name

from classifier.encoders.base import Encoder
from classifier.errors import ClassifierError

SIGLIP2_ENCODER_ID = "google/siglip2-base-patch16-224@75de2d55"
DEFAULT_ENCODER_ID = SIGLIP2_ENCODER_ID
# The values are import paths, so that a process which only checks ids has no dependency on torch.
ENCODERS = {SIGLIP2_ENCODER_ID: "classifier.encoders.siglip:Siglip2Encoder"}


class EncoderMismatchError(ClassifierError):
    """An embedding or a model comes from another encoder than the one in use."""


@cache
def get_encoder() -> Encoder:
    """Return this process's instance of the encoder in use, importing it on the first call."""
    encoder: Encoder = resolve_name(ENCODERS[DEFAULT_ENCODER_ID])()
    return encoder


def require_encoder(encoder_id: str | None) -> None:
    """Raise `EncoderMismatchError` unless the stored `encoder_id` names the encoder in use.

    An absent or empty id means SigLIP 2, the only encoder at the time when ids were optional.
    """
    stored_id = encoder_id or SIGLIP2_ENCODER_ID
    if stored_id != DEFAULT_ENCODER_ID:
        raise EncoderMismatchError(
            f'The embeddings come from the encoder "{stored_id}", but this installation uses '
            f'"{DEFAULT_ENCODER_ID}". Read the pages again and train a new model.'
        )
