"""A view in training, as the rounds engine sees it."""

from collections.abc import Sequence
from functools import cache, partial

from sitesift.errors import SitesiftError
from sitesift.models.published.loop import RATE, fit
from sitesift.models.published.views import NetworkView
from sitesift.models.recipes.base import Progress
from sitesift.models.training.rounds import Vote
from sitesift.records import Label, Sample

# After its first lesson a view trains further, for this share of its epochs.
LATER_SHARE = 0.3


class Pupil:
    def __init__(
        self,
        name: str,
        view: NetworkView,
        real: Sequence[Sample],
        labels: Sequence[Label],
        progress: Progress,
    ) -> None:
        view.read = cache(view.read)
        self._name, self._view, self._real, self._labels = name, view, real, labels
        self._report = partial(progress, f"training the {name} view")
        self._epochs = view.epochs

    def learn(self, pseudo: Sequence[Sample]) -> None:
        view = self._view
        examples = [
            (row, self._labels.index(sample.label))
            for sample in (*self._real, *pseudo)
            if (row := view.read(sample.capture)) is not None
        ]
        if not examples:
            raise SitesiftError(f"no labelled page gives the {self._name} view anything to learn from")
        fit(view.network, view.rates | {view.network.head: RATE}, examples, self._epochs, self._report)
        self._epochs = max(1, round(view.epochs * LATER_SHARE))

    def vote(self, samples: Sequence[Sample]) -> list[Vote | None]:
        rows = self._view.chances([sample.capture for sample in samples]).tolist()
        return [Vote(dict(zip(self._labels, row, strict=True))) if any(row) else None for row in rows]
