"""The three image networks: AlexNet, VGG16 and SqueezeNet."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision import models

from classifier.components.networks.base import NetworkComponent
from classifier.components.networks.image_dataset import ImageDataset
from classifier.components.networks.trainer import Hyperparameters
from classifier.context import TrainingContext
from classifier.dataset import TrainingSet
from classifier.documents import Document, FloatArray, InputKind, Page, State
from classifier.encoders.weights import VGG16, download_weights, retry_download
from classifier.errors import TrainingError
from classifier.options import Options

MEAN_SAMPLE_SIZE = 1000
IMAGENET_STD = 0.226
FROZEN_BLOCKS_ON_CPU = 3
SQUEEZENET_WEIGHTS_VARIABLE = "PIGEONHOLE_SQUEEZENET_WEIGHTS"
# timm stores VGG16's two dense layers as convolutions, under other names than torchvision's.
TIMM_TO_TORCHVISION = {"pre_logits.fc1": "classifier.0", "pre_logits.fc2": "classifier.3"}


class ImageNetwork(NetworkComponent):
    """A CNN, by default with the input of Dauphinee et al.: 227 x 227, in [-1, 1], augmented."""

    required_inputs = InputKind.PICTURE

    def fit_preprocessing(self, documents: Sequence[Document]) -> State:
        return {}

    def create_dataset(self, documents: Sequence[Document]) -> ImageDataset:
        return ImageDataset(documents, 227, mean=0.5, std=0.5, use_augmentation=True)

    def get_cache_key(self, training_set: TrainingSet, context: TrainingContext) -> object:
        base_key = super().get_cache_key(training_set, context)
        return base_key, context.options.quarter_turns, context.options.salt_and_pepper

    def compute_saliency(self, page: Page, label: int) -> FloatArray:
        dataset = self.create_dataset([Document((page,))])
        pixels = dataset.load_batch(np.array([0])).to(self._runner.device).float().requires_grad_()
        logits = self._runner.network.eval()(dataset.transform_batch(pixels, None))
        [gradient] = torch.autograd.grad(logits.log_softmax(dim=1)[0, label], pixels)
        return gradient[0, 0].abs().cpu().numpy()


class AlexNet(ImageNetwork):
    """AlexNet with batch normalization, trained from random weights."""

    hyperparameters = Hyperparameters(
        batch_size=32, epochs=60, max_learning_rate=0.002, min_learning_rate=1e-6, momentum=0.9
    )

    def build_network(self, class_count: int) -> nn.Module:
        return nn.Sequential(
            _build_conv_block(3, 96, 11, stride=4),
            nn.MaxPool2d(3, 2),
            _build_conv_block(96, 256, 5),
            nn.MaxPool2d(3, 2),
            _build_conv_block(256, 384, 3),
            _build_conv_block(384, 384, 3),
            _build_conv_block(384, 256, 3),
            nn.MaxPool2d(3, 2),
            nn.Flatten(),
            nn.Linear(256 * 6 * 6, 4096),
            nn.ReLU(),
            nn.Dropout(),
            nn.Linear(4096, 4096),
            nn.ReLU(),
            nn.Dropout(),
            nn.Linear(4096, class_count),
        )


class Vgg16(ImageNetwork):
    """VGG16, fine-tuned from ImageNet weights."""

    hyperparameters = Hyperparameters(
        batch_size=32, epochs=15, max_learning_rate=0.002, min_learning_rate=1e-6, momentum=0.9
    )

    def build_network(self, class_count: int) -> nn.Module:
        network: nn.Module = models.vgg16(num_classes=class_count, init_weights=False)
        return network

    def initialize_network(self, class_count: int, options: Options) -> nn.Module:
        network = self.build_network(class_count)
        pretrained = load_file(download_weights(VGG16) / "model.safetensors")
        weights = {key: tensor for key, tensor in pretrained.items() if key.startswith("features")}
        for source, target in TIMM_TO_TORCHVISION.items():
            weights[f"{target}.weight"] = pretrained[f"{source}.weight"].flatten(1)
            weights[f"{target}.bias"] = pretrained[f"{source}.bias"]
        _load_backbone(network, weights, head_name="classifier.6")
        frozen_block_count = self._get_frozen_block_count(options)
        block_index = 0
        for layer in network.get_submodule("features").children():
            layer.requires_grad_(block_index >= frozen_block_count)
            if isinstance(layer, nn.MaxPool2d):
                block_index += 1
        return network

    def get_cache_key(self, training_set: TrainingSet, context: TrainingContext) -> object:
        base_key = super().get_cache_key(training_set, context)
        return base_key, self._get_frozen_block_count(context.options)

    def _get_frozen_block_count(self, options: Options) -> int:
        if options.frozen_blocks is not None:
            return options.frozen_blocks
        return FROZEN_BLOCKS_ON_CPU if self.get_device().type == "cpu" else 0


class SqueezeNet(ImageNetwork):
    """SqueezeNet 1.0 as in Hassanpour and Malek: 224 x 224, centered, Adam, no augmentation."""

    hyperparameters = Hyperparameters(
        batch_size=64, epochs=150, max_learning_rate=1e-4, min_learning_rate=1e-4, use_adam=True
    )

    def fit_preprocessing(self, documents: Sequence[Document]) -> State:
        sample = documents[:: len(documents) // MEAN_SAMPLE_SIZE + 1]
        return {"mean": np.array([super().create_dataset(sample).pixels.mean() / 255])}

    def create_dataset(self, documents: Sequence[Document]) -> ImageDataset:
        mean = float(self.state["mean"][0])
        return ImageDataset(documents, 224, mean=mean, std=IMAGENET_STD, use_augmentation=False)

    def build_network(self, class_count: int) -> nn.Module:
        network = models.squeezenet1_0(num_classes=class_count)
        # The paper has no ReLU on the logits, where a dead unit would disable a class permanently.
        network.classifier[2] = nn.Identity()
        return nn.Sequential(network)

    def initialize_network(self, class_count: int, options: Options) -> nn.Module:
        network = self.build_network(class_count)
        if not options.random_weights:
            weights = _load_squeezenet_weights()
            _load_backbone(network.get_submodule("0"), weights, head_name="classifier.1")
        return network

    def get_cache_key(self, training_set: TrainingSet, context: TrainingContext) -> object:
        # The augmentation options in ImageNetwork's key do not apply.
        base_key = NetworkComponent.get_cache_key(self, training_set, context)
        return base_key, context.options.random_weights


def _build_conv_block(
    in_channels: int, out_channels: int, kernel_size: int, stride: int = 1
) -> nn.Module:
    padding = kernel_size // 2 if stride == 1 else 0
    convolution = nn.Conv2d(in_channels, out_channels, kernel_size, stride, padding, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True))


def _load_backbone(network: nn.Module, weights: dict[str, Tensor], head_name: str) -> None:
    """Load `weights` into every layer but `head_name`, which keeps its initialization."""
    head_weights = network.get_submodule(head_name).state_dict(prefix=f"{head_name}.")
    network.load_state_dict({**weights, **head_weights})


def _load_squeezenet_weights() -> dict[str, Tensor]:
    """Read the ImageNet weights from the configured local file, or else download them."""
    pretrained = models.SqueezeNet1_0_Weights.IMAGENET1K_V1
    try:
        if local_path := os.environ.get(SQUEEZENET_WEIGHTS_VARIABLE):
            return dict(torch.load(Path(local_path), "cpu", weights_only=True))
        download = partial(
            pretrained.get_state_dict, check_hash=True, weights_only=True, progress=False
        )
        return dict(retry_download(download))
    except (OSError, RuntimeError) as error:
        raise TrainingError(
            f"SqueezeNet's ImageNet weights could not be loaded ({error}). Download "
            f"{pretrained.url} and name the file in {SQUEEZENET_WEIGHTS_VARIABLE}, "
            "or choose to start from random weights."
        ) from error
