"""The recipes `fused`, `bert` and `resnet`."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from scipy.special import softmax

from sitesift.models.arrays import DamagedModel
from sitesift.models.device import Device, gpu_faults, loading_libraries
from sitesift.models.headlines.answers import SUBJECTS, HeadlineClassifier
from sitesift.models.headlines.published.inputs import pixels_of, tokens_of
from sitesift.models.headlines.published.network import HeadlineNetwork, NetworkOptions
from sitesift.models.heads import Floats
from sitesift.models.pretrained import Pretrained
from sitesift.models.published import loop
from sitesift.models.published.image_networks import image_network
from sitesift.models.published.options import Backbone
from sitesift.models.recipes.base import ModelFile, Progress
from sitesift.models.tasks.base import Course
from sitesift.records import Subject

with loading_libraries():
    import torch

BATCH, DECAY = 8, 0.1


class _Eye(torch.nn.Module):
    def __init__(self, backbone: Backbone, size: int, *, pretrained: bool) -> None:
        super().__init__()
        self.backbone, self._size = image_network(backbone, pretrained=pretrained), size

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.backbone(pixels.reshape(-1, 1, self._size, self._size).expand(-1, 3, -1, -1))


@lru_cache(4)
def _seen(texts: tuple[str, ...], backbone: Backbone, size: int, device: Device) -> Floats:
    """What a frozen backbone sees is the same in every epoch and ablation."""
    eye = _Eye(backbone, size, pretrained=True).to(device)
    return loop.run(eye, loop.Lazy(lambda number: pixels_of(texts[number], size), len(texts)))


class NeuralClassifier(HeadlineClassifier):
    def __init__(self, recipe: str, options: NetworkOptions, pretrained: Pretrained, *, new: bool) -> None:
        self._options, self._device, self._looks = options, pretrained.start_torch(), recipe != "bert"
        eye, width = None, 0
        if self._looks:
            tuned = options.tuning == "fine"
            whole = _Eye(options.backbone, options.size, pretrained=new and tuned)
            eye, width = whole if tuned else torch.nn.Identity(), whole.backbone.width
        self.network = HeadlineNetwork(options, reads=recipe != "resnet", eye=eye, eye_width=width)
        with gpu_faults(self._device):
            self.network.to(self._device)

    def read(self, texts: Sequence[str]) -> list[str]:
        return list(texts)

    def weigh(self, readings: Sequence[str]) -> Floats:
        with gpu_faults(self._device):
            return np.asarray(softmax(loop.run(self.network, self.rows(readings)), axis=1))

    def rows(self, texts: Sequence[str]) -> Sequence[Floats]:
        options = self._options
        if not self._looks:
            return list(map(tokens_of, texts))
        if options.tuning == "frozen":
            seen = _seen(tuple(texts), options.backbone, options.size, self._device)
            return list(np.hstack([np.array(list(map(tokens_of, texts))), seen]))
        return loop.Lazy(
            lambda n: np.concatenate([tokens_of(texts[n]), pixels_of(texts[n], options.size)]), len(texts)
        )


def train(recipe: str, course: Course[str], pretrained: Pretrained, progress: Progress) -> ModelFile:
    options = NetworkOptions.of(course.options)
    torch.manual_seed(course.seed)
    pupil = NeuralClassifier(recipe, options, pretrained, new=True)
    labels = [SUBJECTS.index(Subject(example.label)) for example in course.examples]
    with gpu_faults(pretrained.device):
        rows, network = pupil.rows([example.item for example in course.examples]), pupil.network
        torch.manual_seed(course.seed)  # Whether or not the pictures had been seen before.
        examples = loop.Lazy(lambda number: (rows[number], labels[number]), len(rows))
        report = partial(progress, "training")
        loop.fit(
            network, {network: options.rate}, examples, options.epochs, report, batch_size=BATCH, decay=DECAY
        )
    arrays = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    return ModelFile(recipe, arrays, {"options": options.model_dump()})


def load(model: ModelFile, pretrained: Pretrained) -> NeuralClassifier:
    options = NetworkOptions.of(model.facts.get("options", {}))
    if not all(np.isfinite(array).all() for array in model.arrays.values()):
        raise DamagedModel("it holds a value that is not a number")
    classifier = NeuralClassifier(model.recipe, options, pretrained, new=False)
    try:
        classifier.network.load_state_dict(
            {name: torch.tensor(array) for name, array in model.arrays.items()}
        )
    except RuntimeError as error:
        raise DamagedModel("its weights do not fit its network") from error
    return classifier
