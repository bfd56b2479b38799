"""The registry of components.

The web process validates and schedules recipes without importing scikit-learn or torch. So an
entry names its class by import path, and declares the capabilities that matter before training.
"""

import pkgutil
import re
from dataclasses import dataclass

lazy from classifier.components.base import Component

BAG_OF_WORDS_NAME = re.compile(r"bow-([0-9]{1,7})(k?)")
VOCABULARY_SIZES = range(1000, 300_001)


@dataclass(frozen=True)
class ComponentSpec:
    """How to construct a component, and its declared capabilities."""

    class_path: str
    """`module:Class`, relative to this package."""
    arguments: tuple[object, ...] = ()
    is_quick: bool = False
    """It trains in seconds, without torch."""
    is_zero_shot: bool = False
    """It requires label embeddings, and scores classes that have no label."""
    supports_image_only: bool = False
    """It implements `Component.predict_image_only`."""


COMPONENTS = {
    "image": ComponentSpec("ridge.image:ImageComponent", is_quick=True, supports_image_only=True),
    "text": ComponentSpec("ridge.text:TextComponent", is_quick=True),
    "neighbours": ComponentSpec(
        "self_training.component:SelfTrainingComponent",
        is_quick=True,
        is_zero_shot=True,
        supports_image_only=True,
    ),
    "alexnet": ComponentSpec("networks.architectures:AlexNet"),
    "vgg16": ComponentSpec("networks.architectures:Vgg16"),
    "squeezenet": ComponentSpec("networks.architectures:SqueezeNet"),
}


def find_component_spec(name: str) -> ComponentSpec | None:
    """Look up `name` in `COMPONENTS`, or parse it as a bag of words: `bow-20k` or `bow-20000`."""
    if match := BAG_OF_WORDS_NAME.fullmatch(name):
        vocabulary_size = int(match[1]) * (1000 if match[2] else 1)
        if vocabulary_size in VOCABULARY_SIZES:
            return ComponentSpec("networks.bag_of_words:BagOfWords", (vocabulary_size,))
    return COMPONENTS.get(name)


def get_component_spec(name: str) -> ComponentSpec:
    """Return the entry for `name`, or raise `KeyError`."""
    spec = find_component_spec(name)
    if spec is None:
        raise KeyError(f"No component is registered as name={name!r}.")
    return spec


def create_component(name: str) -> Component:
    """Import the class that is registered as `name`, and return an unfitted instance."""
    spec = get_component_spec(name)
    component_class = pkgutil.resolve_name(f"classifier.components.{spec.class_path}")
    component: Component = component_class(*spec.arguments)
    return component
