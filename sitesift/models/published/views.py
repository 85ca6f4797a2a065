"""A network with its input: one view of a page."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from sitesift.models.device import loading_libraries
from sitesift.models.heads import Floats
from sitesift.models.published.image_networks import PRETRAINED, image_network
from sitesift.models.published.inputs import document_text, pixels, screen_text, token_ids
from sitesift.models.published.loop import RATE, run
from sitesift.models.published.options import Options
from sitesift.models.published.text_networks import text_network
from sitesift.records import Capture, Label

with loading_libraries():
    import torch
    from torch import nn

Opinions = Mapping[str, Floats]
"""For each view, a row of probabilities for each page. A row of zeros is an abstention."""

TEXTS = {"html": document_text, "ocr": screen_text}


class Classifier(nn.Module):
    def __init__(self, body: nn.Module, labels: Sequence[Label]) -> None:
        super().__init__()
        self.body, self.head = body, nn.Linear(body.width, len(labels))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return self.head(self.body(rows))

    def loss(self, rows: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(self(rows), targets)


class Frozen(nn.Module):
    """A backbone that does not learn. A page passes through it when it is read, not in every epoch."""

    def __init__(self, backbone: nn.Module, size: int) -> None:
        super().__init__()
        self.backbone, self.width, self._size = backbone, backbone.width, size

    def read(self, capture: Capture) -> Floats | None:
        picture = pixels(capture, self._size)
        return None if picture is None else run(self.backbone, [picture])[0]

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return features


@dataclass
class NetworkView:
    network: Classifier
    read: Callable[[Capture], Any]
    rates: dict[nn.Module, float]
    """The parts of the body that learn."""
    epochs: int

    def chances(self, captures: Sequence[Capture]) -> Floats:
        rows = {place: row for place, row in enumerate(map(self.read, captures)) if row is not None}
        chances = np.zeros((len(captures), self.network.head.out_features), np.float32)
        if rows:
            chances[list(rows)] = softmax(run(self.network, list(rows.values())), axis=1)
        return chances


def build_view(name: str, options: Options, labels: Sequence[Label], *, to_train: bool) -> NetworkView:
    if name in TEXTS:
        body = text_network(options)
        return NetworkView(
            Classifier(body, labels),
            lambda capture: token_ids(TEXTS[name](capture), options.tokens),
            {body: RATE},
            options.text_epochs,
        )
    pretrained = options.backbone in PRETRAINED and options.tuning != "scratch"
    body = image_network(options.backbone, pretrained=pretrained and to_train)
    if options.tuning == "frozen":
        frozen = Frozen(body, options.size)
        return NetworkView(Classifier(frozen, labels), frozen.read, {}, options.epochs)
    rates = {body: options.rate if pretrained else RATE}
    return NetworkView(Classifier(body, labels), partial(pixels, size=options.size), rates, options.epochs)


def ask(views: Mapping[str, NetworkView], captures: Sequence[Capture]) -> Opinions:
    return {name: view.chances(captures) for name, view in views.items()}
