"""Trains a model on some of the corpus. What the pretrained parts compute is kept for the next one."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.corpus import Corpus, Row
from sitesift.models.heads import Floats
from sitesift.models.model import Model
from sitesift.models.pretrained import Pretrained
from sitesift.models.training.starter import train_starter
from sitesift.settings import cores, load_settings


class Remembering:
    """Stands in for either encoder."""

    def __init__(self, encoder: Any) -> None:
        self._encoder = encoder
        self._known: dict[object, Floats] = {}

    def encode(self, items: Sequence[str | Image.Image], *options: int) -> Floats:
        keys = [(item if isinstance(item, str) else hash(item.tobytes()), options) for item in items]
        new = {key: item for key, item in zip(keys, items, strict=True) if key not in self._known}
        self._known.update(zip(new, self._encoder.encode(list(new.values()), *options), strict=True))
        return np.array([self._known[key] for key in keys])


def remembering_pretrained() -> Pretrained:
    loaded = Pretrained.load(load_settings(), cores())
    vars(loaded).update(text=Remembering(loaded.text), image=Remembering(loaded.image))
    return loaded


class Trainer:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.pretrained = corpus, remembering_pretrained()

    def train(self, keep: Callable[[Row], bool]) -> Model:
        return train_starter(
            self.corpus.examples(keep),
            self.corpus.picture_examples(keep),
            self.pretrained,
        )
