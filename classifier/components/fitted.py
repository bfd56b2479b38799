"""A fitted component, with everything that a fusion needs to reuse it without training."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from classifier.components.base import Component
from classifier.components.registry import create_component
from classifier.context import EpochMetrics
from classifier.documents import FloatArray, State
from classifier.serialization import Metadata


@dataclass(frozen=True)
class FittedComponent:
    """A component and the results of its training."""

    name: str
    cache_key: str
    """Equal for components that were fitted on the same training set with the same options."""
    component: Component
    out_of_fold_probabilities: FloatArray
    """Of the shape (documents, classes), with NaN in rows that were not held out."""
    curve: list[EpochMetrics]
    """Empty for a component without epochs."""

    def get_metadata(self) -> Metadata:
        """Return the JSON entry of this component in a model file."""
        return {
            "name": self.name,
            "key": self.cache_key,
            "curve": self.curve,
            "documents": len(self.out_of_fold_probabilities),
        }

    def get_state(self) -> State:
        """Return the component's state, with the out-of-fold rows that are not NaN."""
        rows = np.flatnonzero(~np.isnan(self.out_of_fold_probabilities[:, 0]))
        probabilities = self.out_of_fold_probabilities[rows]
        return {**self.component.state, "held_rows": rows, "held_back": probabilities}

    @classmethod
    def from_state(cls, metadata: Metadata, state: State) -> Self:
        """Restore a component from the results of `get_metadata` and `get_state`."""
        component = create_component(metadata["name"])
        component.state = dict(state)
        rows = component.state.pop("held_rows")
        stored = component.state.pop("held_back")
        probabilities = np.full((metadata["documents"], stored.shape[1]), np.nan, stored.dtype)
        probabilities[rows] = stored
        curve = [EpochMetrics(*epoch) for epoch in metadata["curve"]]
        return cls(metadata["name"], metadata["key"], component, probabilities, curve)
