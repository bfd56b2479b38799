"""The training options that a user can set."""

from dataclasses import dataclass

DEFAULT_LANGUAGES = "eng"
OCR_SETTINGS = {
    "standard": "Standard: scaled to suit the page",
    "paper": "As in Dauphinee et al.: 3,300 pixels, and slower",
}


@dataclass(frozen=True)
class Options:
    """Training options. The field names are API fields and model-file keys."""

    epochs: int | None = None
    """Overrides every network's default epoch count."""
    minutes: float | None = None
    """A time limit per network, which stops after the last whole epoch within it."""
    quarter_turns: bool = False
    """Augment with rotations by multiples of 90 degrees."""
    salt_and_pepper: bool = False
    """Augment with salt-and-pepper noise."""
    frozen_blocks: int | None = None
    """How many of VGG16's five blocks are frozen. By default three on a CPU, else none."""
    random_weights: bool = False
    """Start SqueezeNet from random weights instead of ImageNet's."""
    ocr: str = "standard"
    languages: str = DEFAULT_LANGUAGES
    """With `ocr`, the OCR configuration of the training pages, which `Model.classify` reuses."""
