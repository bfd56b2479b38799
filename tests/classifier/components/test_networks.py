"""Tests of the papers' networks and their training loop."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torchvision.models import squeezenet1_0

from classifier.components.networks import trainer
from classifier.components.networks.architectures import (
    SQUEEZENET_WEIGHTS_VARIABLE,
    SqueezeNet,
    Vgg16,
)
from classifier.components.networks.bag_of_words import BagOfWords, BagOfWordsDataset
from classifier.components.networks.batching import BatchRunner
from classifier.components.networks.image_dataset import augment_images
from classifier.components.registry import create_component
from classifier.context import TrainingContext
from classifier.documents import Document, Page
from classifier.errors import TrainingError
from classifier.options import Options
from classifier.training import train
from tests.support.scans import make_documents


class SimulatedCrashError(Exception):
    pass


class MemoryLimitedLinear(torch.nn.Linear):
    max_batch_size = 100

    def forward(self, inputs):
        if len(inputs) > self.max_batch_size:
            raise torch.OutOfMemoryError
        return super().forward(inputs)


@pytest.mark.parametrize(
    ("name", "max_rate"), [("vgg16", 0.002), ("alexnet", 0.002), ("bow-1k", 0.01)]
)
def test_learning_rate_anneals_and_restarts_each_epoch(name, max_rate):
    hyperparameters = create_component(name).hyperparameters
    rates = [hyperparameters.compute_learning_rate(step, 100) for step in (0, 50, 99, 100)]
    assert rates[0] == rates[3] == pytest.approx(max_rate)
    assert rates[1] == pytest.approx((max_rate + 1e-6) / 2)
    assert 1e-6 < rates[2] < 4e-6


def test_vgg16_input_has_paper_size_and_range():
    dataset = Vgg16().create_dataset(make_documents([1])[0])
    pixels = dataset.transform_batch(dataset.load_batch(np.array([0])), None)
    assert pixels.shape == (1, 3, 227, 227)
    assert -1 <= pixels.min() < 0 < pixels.max() == 1


@pytest.mark.parametrize(
    ("options", "min_offset", "max_offset"),
    [
        (Options(), 2, 4),
        (Options(quarter_turns=True), 31, 39),
        (Options(salt_and_pepper=True), 50, 50),
    ],
)
def test_augment_images_displaces_ink_according_to_options(options, min_offset, max_offset):
    torch.manual_seed(0)
    images = torch.ones(64, 1, 101, 101)
    images[:, :, 50, 15:86] = 0
    row_has_ink = (augment_images(images, options) < 0.7).any(dim=3)[:, 0]
    assert min_offset <= (row_has_ink.nonzero()[:, 1] - 50).abs().max() <= max_offset


def test_vgg16_loads_imagenet_weights_and_freezes_blocks():
    features = Vgg16().initialize_network(3, Options(frozen_blocks=4)).features
    trainable = [name for name, parameter in features.named_parameters() if parameter.requires_grad]
    assert trainable[0] == "24.weight"
    assert features[0].weight[0, 0, 0, 0].item() == pytest.approx(-0.5537, abs=1e-3)


def test_squeezenet_requires_configured_weights_file(tmp_path, monkeypatch):
    path = tmp_path / "weights.pth"
    monkeypatch.setenv(SQUEEZENET_WEIGHTS_VARIABLE, str(path))
    with pytest.raises(TrainingError, match="choose to start from random weights"):
        SqueezeNet().initialize_network(3, Options())
    expected = squeezenet1_0()
    torch.save(expected.state_dict(), path)
    network = SqueezeNet().initialize_network(3, Options())
    assert torch.equal(network[0].features[0].weight, expected.features[0].weight)


def test_bag_of_words_is_binary_over_most_frequent_words():
    texts = ["tax tax tax deed", "tax deed", "tax map"]
    documents = [Document((Page(text, np.zeros(0), b"", bytes),)) for text in texts]
    component = BagOfWords(vocabulary_size=2)
    component.state = component.fit_preprocessing(documents)
    batch = component.create_dataset(documents).load_batch(np.arange(3))
    assert batch.tolist() == [[1, 2, 0], [1, 2, 0], [1, 0, 0]]


@pytest.mark.parametrize(("recipe", "labels_per_class"), [("bow-1k", 8), ("squeezenet", 2)])
def test_trainer_resumes_to_identical_weights(recipe, labels_per_class, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_INTERVAL_SECONDS", 0)
    documents, labels = make_documents([labels_per_class] * 2)
    options = Options(epochs=3, random_weights=True)

    def crash_in_second_epoch(progress):
        if "epoch 2" in progress.step:
            raise SimulatedCrashError

    context = TrainingContext(options, tmp_path, crash_in_second_epoch)
    with pytest.raises(SimulatedCrashError):
        train(documents, labels, recipe=recipe, context=context)
    steps = []
    context = replace(context, on_progress=lambda progress: steps.append(progress.step))
    resumed = train(documents, labels, recipe=recipe, context=context)
    assert not any("epoch 1" in step for step in steps)
    uninterrupted = train(documents, labels, recipe=recipe, context=TrainingContext(options))
    assert resumed.to_bytes() == uninterrupted.to_bytes()


def test_batch_runner_halves_micro_batch_and_keeps_gradient():
    network = MemoryLimitedLinear(4, 2)
    runner = BatchRunner(network, torch.device("cpu"), 16)
    arguments = BagOfWordsDataset([], {}), torch.rand(16, 4), torch.arange(16) % 2, Options()
    runner.compute_gradients(*arguments)
    expected = network.weight.grad.clone()
    network.max_batch_size = 5
    runner.compute_gradients(*arguments)
    assert runner.micro_batch_size == 4
    assert torch.allclose(network.weight.grad, expected, atol=1e-6)


def test_trainer_stops_at_epoch_end_after_time_limit():
    context = TrainingContext(Options(epochs=500, minutes=1e-9))
    model = train(*make_documents([9, 9]), recipe="bow-1k", context=context)
    assert len(model.components[0].curve) == 1
