"""A trained model: prediction, and conversion to and from a model file.

`Model.load`, `Model.classify`, `Model.to_bytes` and `Result.type` are documented for library users.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Self

import numpy as np

from classifier.components.fitted import FittedComponent
from classifier.components.registry import get_component_spec
from classifier.documents import Document, FloatArray, InputKind, State
from classifier.encoders.registry import DEFAULT_ENCODER_ID, require_encoder
from classifier.evaluation.metrics import Report
from classifier.evaluation.novelty import detect_outliers
from classifier.fusion import Fusion
from classifier.options import Options
from classifier.reading.ocr.base import OcrConfig
from classifier.reading.reader import read_document
from classifier.serialization import deserialize_states, serialize_states


@dataclass(frozen=True)
class Result:
    """The prediction for one document."""

    scores: dict[str, float]
    """Each type's probability, in descending order."""
    is_outlier: bool = False
    """Whether the document is an outlier for the predicted type, and may be of no known type."""

    @property
    def type(self) -> str:
        return next(iter(self.scores))

    @property
    def confidence(self) -> float:
        return self.scores[self.type]

    @property
    def margin(self) -> float:
        """The difference between the two highest probabilities."""
        first, second, *_ = self.scores.values()
        return first - second


@dataclass(frozen=True)
class Model:
    """Fitted components, their fusion, and the evaluation on the training labels."""

    recipe: str
    options: Options
    types: Sequence[str]
    components: Sequence[FittedComponent]
    """The fitted components, in the order of the fusion's inputs."""
    fusion: Fusion
    report: Report
    out_of_fold_probabilities: FloatArray | None = field(default=None, repr=False)
    """The out-of-fold probabilities behind `report`, of the shape (labeled documents, types).
    Rows that were not held out are NaN. Not saved."""
    thresholds: Sequence[float] = ()
    """The minimum confidence for auto-acceptance, indexed by tolerance in percent. Not saved: they
    are valid only for the population that the model was trained on."""
    novelty_state: State = field(default_factory=dict, repr=False)
    """The state of the novelty detector, or empty."""

    @property
    def required_inputs(self) -> InputKind:
        """The union of the components' required inputs."""
        return reduce(or_, (fitted.component.required_inputs for fitted in self.components))

    @property
    def uses_embeddings(self) -> bool:
        """Whether a component or the novelty detector depends on the encoder."""
        return InputKind.EMBEDDING in self.required_inputs or bool(self.novelty_state)

    def classify(self, path: Path | str) -> Result:
        """Classify the file at `path` as one document, computing only the required inputs."""
        ocr_config = OcrConfig(self.options.ocr, self.options.languages)
        return self.predict([read_document(path, self.required_inputs, ocr_config)])[0]

    def predict_probabilities(self, documents: Sequence[Document]) -> FloatArray:
        """Return the fused probabilities, of the shape (documents, types)."""
        return self.fusion.predict(
            [fitted.component.predict(documents) for fitted in self.components]
        )

    def predict(self, documents: Sequence[Document]) -> list[Result]:
        """Classify each document, and check whether it is an outlier."""
        if not documents:
            return []
        probabilities = self.predict_probabilities(documents)
        outlier_mask = detect_outliers(self.novelty_state, documents, probabilities.argmax(axis=1))
        return [
            self._build_result(row, is_outlier)
            for row, is_outlier in zip(probabilities, outlier_mask.tolist(), strict=True)
        ]

    def predict_image_only(self, documents: Sequence[Document]) -> list[Result]:
        """Make image-only predictions, for documents that have embeddings but no OCR text yet.

        The recipe must satisfy `supports_image_only_prediction`.
        """
        if not documents:
            return []
        # A zero-shot component goes first, because it also scores types without labels.
        ranked = sorted(
            self.components, key=lambda fitted: not get_component_spec(fitted.name).is_zero_shot
        )
        for fitted in ranked:
            probabilities = fitted.component.predict_image_only(documents)
            if probabilities is not None:
                return [self._build_result(row) for row in probabilities]
        raise ValueError(f"No component of recipe={self.recipe!r} makes image-only predictions.")

    def to_bytes(self) -> bytes:
        """Serialize the model as a safetensors file."""
        metadata = {
            "recipe": self.recipe,
            "options": asdict(self.options),
            "types": list(self.types),
            "parts": [fitted.get_metadata() for fitted in self.components],
            "report": self.report.to_dict(),
        }
        if self.uses_embeddings:
            metadata["encoder"] = DEFAULT_ENCODER_ID
        states = {fitted.name: fitted.get_state() for fitted in self.components}
        states |= {"fusion": self.fusion.state, "familiar": self.novelty_state}
        return serialize_states(metadata, states)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Deserialize a model file.

        Raises `ModelFileError` if it is damaged or of a later format, and `EncoderMismatchError`
        if the model uses the embeddings of another encoder.
        """
        with deserialize_states(data) as (metadata, states):
            model = cls(
                recipe=metadata["recipe"],
                options=Options(**metadata["options"]),
                types=metadata["types"],
                components=[
                    FittedComponent.from_state(entry, states[entry["name"]])
                    for entry in metadata["parts"]
                ],
                fusion=Fusion(states["fusion"]),
                report=Report.from_dict(metadata["report"]),
                novelty_state=states.get("familiar", {}),
            )
            if model.uses_embeddings:
                require_encoder(metadata.get("encoder"))
        return model

    @classmethod
    def load(cls, path: Path | str) -> Self:
        """Read the model file at `path`. See `from_bytes` for the errors."""
        return cls.from_bytes(Path(path).read_bytes())

    def _build_result(self, probabilities: FloatArray, is_outlier: bool = False) -> Result:
        order = np.argsort(-probabilities, kind="stable")
        type_names = (self.types[index] for index in order.tolist())
        return Result(dict(zip(type_names, probabilities[order].tolist(), strict=True)), is_outlier)
