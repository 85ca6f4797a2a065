"""The networks of "Images Spam Detection on Online Social Media using CNN with Pre-Trained Model"."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random
from typing import Any, Literal

import numpy as np
from PIL import Image
from pydantic import Field

from sitesift.models.arrays import DamagedModel, check_like
from sitesift.models.device import Device, loading_libraries
from sitesift.models.heads import Floats
from sitesift.models.images.augmenting import altered
from sitesift.models.published.image_networks import PRETRAINED, LibraryBackbone
from sitesift.models.published.loop import RATE, Lazy, fit, run
from sitesift.models.published.options import Choices
from sitesift.models.recipes.base import ModelFile

with loading_libraries():
    import torch
    from torch import nn

SIDE = 128
CHANNELS, HIDDEN, DROPOUT = (3, 8, 16, 32, 64), 512, 0.5
FINE_RATE = 1e-4


class Options(Choices):
    augment: bool = True
    tuning: Literal["frozen", "fine", "scratch"] = "frozen"
    """Of a backbone. The small CNN always starts from nothing."""
    epochs: int = Field(default=10, ge=1, le=1000)


class SmallCnn(nn.Module):
    width = CHANNELS[-1] * (SIDE >> len(CHANNELS) - 1) ** 2

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for before, after in pairwise(CHANNELS):
            self.layers.extend([nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)])

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.layers(pixels / 255 - 0.5).flatten(1)


def body_of(recipe: str, *, pretrained: bool) -> nn.Module:
    return SmallCnn() if recipe == "cnn" else LibraryBackbone(PRETRAINED[recipe], pretrained=pretrained)


class Network(nn.Module):
    def __init__(self, body: nn.Module) -> None:
        super().__init__()
        self.body = body
        self.head = nn.Sequential(
            nn.Linear(self.body.width, HIDDEN), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(HIDDEN, 1)
        )

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.head(self.body(pixels))[:, 0]

    def loss(self, pixels: torch.Tensor, bad: torch.Tensor) -> torch.Tensor:
        return nn.functional.binary_cross_entropy_with_logits(self(pixels), bad.float())

    def logits(self, pictures: Sequence[Image.Image]) -> Floats:
        return run(self, [planes(picture) for picture in pictures])

    def arrays(self) -> dict[str, Any]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}


def train_network(
    recipe: str,
    options: Options,
    pictures: Sequence[Image.Image],
    bad: Sequence[bool],
    seed: int,
    device: Device,
    report: Callable[[int, int], None],
) -> Network:
    torch.manual_seed(seed)
    tuning = "scratch" if recipe == "cnn" else options.tuning
    network = Network(body_of(recipe, pretrained=tuning != "scratch"))
    network.to(device)
    rates = {"frozen": {}, "fine": {network.body: FINE_RATE}, "scratch": {network.body: RATE}}[tuning]
    dice = Random(seed)

    def example(place: int) -> tuple[Any, bool]:
        return planes(altered(pictures[place], dice) if options.augment else pictures[place]), bad[place]

    fit(network, rates | {network.head: RATE}, Lazy(example, len(pictures)), options.epochs, report)
    return network


def load_network(model: ModelFile, device: Device) -> Network:
    if model.recipe != "cnn" and model.recipe not in PRETRAINED:
        raise DamagedModel(f"there is no recipe {model.recipe[:40]!r} for pictures")
    network = Network(body_of(model.recipe, pretrained=False))
    blank = network.arrays()
    # A backbone's running variances can pass any bound on weights.
    check_like({name: array for name, array in blank.items() if name.startswith("head.")}, model.arrays)
    network.load_state_dict({name: torch.tensor(model.arrays[name]) for name in blank})
    network.to(device)
    return network


def shrunk(picture: Image.Image) -> Image.Image:
    return picture.resize((SIDE, SIDE), reducing_gap=3)


def planes(picture: Image.Image) -> Any:
    return np.asarray(shrunk(picture)).transpose(2, 0, 1).copy()
