"""Tests of prediction and of the model file."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from classifier import serialization
from classifier.context import TrainingContext
from classifier.documents import Document
from classifier.encoders.registry import DEFAULT_ENCODER_ID, EncoderMismatchError
from classifier.errors import ModelFileError
from classifier.model import Model
from classifier.options import Options
from classifier.serialization import deserialize_states, serialize_states
from classifier.training import embed_type_names, train
from tests.support.scans import WORDS, draw_page, make_documents

CLASSIFY_SCRIPT = """
import sys
from classifier.model import Model
print(Model.load(sys.argv[1]).classify(sys.argv[2]).type)
print({"django", "classifier.encoders.siglip"} & set(sys.modules))
"""


def serialize_with_encoder(model, encoder_id):
    """Return the model's file with another encoder id, or with none."""
    with deserialize_states(model.to_bytes()) as (metadata, states):
        metadata.pop("encoder", None)
        if encoder_id:
            metadata["encoder"] = encoder_id
        return serialize_states(metadata, states)


@pytest.fixture(scope="module")
def model():
    return train(*make_documents([4, 4, 4]), recipe="image+text")


def test_model_file_round_trip_preserves_predictions():
    documents, labels = make_documents([4, 4, 4])
    model = train(documents, labels)
    assert Model.from_bytes(model.to_bytes()).predict(documents) == model.predict(documents)


def test_from_bytes_rejects_truncated_file(model):
    with pytest.raises(ModelFileError, match="damaged"):
        Model.from_bytes(model.to_bytes()[:-9])


def test_from_bytes_rejects_later_format(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(serialization, "FORMAT_VERSION", 99)
        content = model.to_bytes()
    with pytest.raises(ModelFileError, match="later"):
        Model.from_bytes(content)


@pytest.mark.parametrize(
    ("recipe", "label_count", "expected"),
    [("image", 2, DEFAULT_ENCODER_ID), ("text", 20, DEFAULT_ENCODER_ID), ("text", 2, None)],
    ids=["component", "novelty detector", "no embeddings"],
)
def test_to_bytes_stores_encoder_id_if_model_uses_embeddings(recipe, label_count, expected):
    model = train(*make_documents([label_count] * 2), recipe=recipe)
    with deserialize_states(model.to_bytes()) as (metadata, _):
        assert metadata.get("encoder") == expected


def test_from_bytes_rejects_other_encoder(model):
    with pytest.raises(EncoderMismatchError, match="other/encoder"):
        Model.from_bytes(serialize_with_encoder(model, "other/encoder"))


def test_from_bytes_reads_missing_encoder_id_as_released_encoder(model, monkeypatch):
    content = serialize_with_encoder(model, None)
    assert Model.from_bytes(content).types == model.types
    monkeypatch.setattr("classifier.encoders.registry.DEFAULT_ENCODER_ID", "other/encoder")
    with pytest.raises(EncoderMismatchError, match="siglip2"):
        Model.from_bytes(content)


def test_from_bytes_ignores_encoder_if_model_uses_no_embeddings():
    model = train(*make_documents([2, 2]), recipe="text")
    assert Model.from_bytes(serialize_with_encoder(model, "other/encoder")).types == model.types


def test_predict_uses_all_pages():
    model = train(*make_documents([10, 10, 10]))
    [cover], _ = make_documents([1], text=False)
    neutral_page = replace(cover.pages[0], embedding=np.zeros(64, np.float16))
    documents, labels = make_documents([1, 1, 1], start=77)
    documents = [Document((neutral_page, *document.pages)) for document in documents]
    assert [result.type for result in model.predict(documents)] == labels


def test_image_only_prediction_prefers_zero_shot_component():
    documents, labels = make_documents([10, 10, 10])
    names = embed_type_names(WORDS)
    model = train(
        documents[:20], labels[:20], unlabeled_documents=documents[20:], label_embeddings=names
    )
    textless, expected = make_documents([2, 2, 2], start=99, text=False)
    assert [result.type for result in model.predict_image_only(textless)] == expected


def test_image_only_prediction_falls_back_to_image_component(model):
    textless, expected = make_documents([2, 2, 2], start=99, text=False)
    assert [result.type for result in model.predict_image_only(textless)] == expected


def test_tiny_model_classifies_without_ocr_encoder_or_django(tmp_path):
    context = TrainingContext(Options(epochs=1, random_weights=True))
    model_path, scan_path = tmp_path / "model", tmp_path / "scan.png"
    model_path.write_bytes(
        train(*make_documents([2, 2]), recipe="tiny", context=context).to_bytes()
    )
    draw_page("letter").save(scan_path)
    command = [sys.executable, "-c", CLASSIFY_SCRIPT, model_path, scan_path]
    output = subprocess.check_output(command, env={"PATH": ""}, text=True)
    assert output in ("letter\nset()\n", "invoice\nset()\n")
    assert model_path.stat().st_size < 5_000_000
