"""From a screenshot's pixels to one vector."""

from itertools import pairwise

from sitesift.models.device import loading_libraries
from sitesift.models.published.options import Backbone
from sitesift.models.weights import HubModel

with loading_libraries():
    import timm
    import torch
    from torch import nn

WEIGHTS = "model.safetensors"
PRETRAINED = {
    backbone: HubModel(f"timm/{name}", commit, (WEIGHTS,), megabytes)
    for backbone, name, commit, megabytes in (
        ("resnet18", "resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf", 47),
        ("resnet34", "resnet34.a1_in1k", "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf", 87),
        ("resnet50", "resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef", 102),
        ("resnet101", "resnet101.a1_in1k", "main", 179),
        ("vgg16", "vgg16.tv_in1k", "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f", 553),
        ("vgg19", "vgg19.tv_in1k", "main", 575),
        ("inception_v3", "inception_v3.tv_in1k", "393d84cc85c467d8fbc0dc81a65c04e87a32572c", 96),
        (
            "vit",
            "vit_base_patch16_224.augreg2_in21k_ft_in1k",
            "063c6c38a5d8510b2e57df480445e94b231dad2c",
            346,
        ),
    )
}
PLAIN_CHANNELS = {"cnn5": (3, 16, 32, 64, 128, 128), "cnn7": (3, 16, 32, 64, 128, 128, 128, 128)}


def image_network(backbone: Backbone, *, pretrained: bool) -> nn.Module:
    """Nothing is downloaded unless `pretrained`."""
    if backbone in PLAIN_CHANNELS:
        return PlainCnn(PLAIN_CHANNELS[backbone])
    return LibraryBackbone(PRETRAINED[backbone], pretrained=pretrained)


class LibraryBackbone(nn.Module):
    """The mean of its last feature map. That leaves out VGG's dense layers, nine tenths of its size."""

    def __init__(self, source: HubModel, *, pretrained: bool) -> None:
        super().__init__()
        self.layers = timm.create_model(
            source.name.removeprefix("timm/"),
            pretrained,
            pretrained_cfg_overlay={"file": source.folder() / WEIGHTS} if pretrained else None,
            features_only=True,
            out_indices=(-1,),
        )
        (self.width,) = self.layers.feature_info.channels()
        for name in ("mean", "std"):
            self.register_buffer(name, torch.tensor(self.layers.pretrained_cfg[name]), persistent=False)

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        (features,) = self.layers((pixels / 255 - self.mean[:, None, None]) / self.std[:, None, None])
        return features.mean((2, 3))


class PlainCnn(nn.Module):
    def __init__(self, channels: tuple[int, ...]) -> None:
        super().__init__()
        self.width = channels[-1]
        self.layers = nn.Sequential()
        for before, after in pairwise(channels):
            convolution = nn.Conv2d(before, after, 3, padding=1)
            self.layers.extend(
                [convolution, nn.GroupNorm(4, after), nn.ReLU(), nn.MaxPool2d(2, ceil_mode=True)]
            )

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.layers(pixels / 255 - 0.5).mean((2, 3))
