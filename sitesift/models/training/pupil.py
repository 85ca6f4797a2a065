"""One view, learning a correction of the starter's answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from sitesift.models.adaptation import Corrections, withheld
from sitesift.models.evidence import Evidence
from sitesift.models.heads import Floats
from sitesift.models.training.embedding import Embedding
from sitesift.models.training.losses import Tensor, log_loss, minimise, pooled

FOLDS = 5
REHEARSAL_WEIGHT = 0.03
CALIBRATION_SPREADS = (0.4, 0.5)
"""How far the scale and the offset of a correction are expected to move."""


@dataclass(frozen=True)
class Task:
    """A row for each page that has a label, real or not."""

    places: Tensor
    targets: Tensor
    weights: Tensor
    """Both have a column for each question."""
    real: Tensor


class Pupil:
    """Every answer that it gives comes from a fit that did not see the page's family."""

    def __init__(
        self,
        view: str,
        pages: Sequence[Evidence],
        folds: Sequence[int],
        rehearsed: Sequence[Evidence],
        inherited: Corrections,
    ) -> None:
        owned = [
            (place, slot, row) for place, page in enumerate(pages) for slot, row in page.rows[view].items()
        ]
        kept = [row for page in rehearsed for row in page.rows[view].values()]
        self._embedding = Embedding(view, [*kept, *(row for _, _, row in owned)])
        self._kept, self._rows = torch.from_numpy(self._embedding.rows).split([len(kept), len(owned)])
        self._steps = (1 + 0.05 * self._rows.square().sum(0)).rsqrt()[:, None, None]
        self._folds = torch.tensor(folds)
        self._owners, slots = torch.tensor([(place, slot) for place, slot, _ in owned]).T
        self._index = torch.full((len(pages), int(slots.max()) + 1), -1)
        self._index[self._owners, slots] = torch.arange(len(owned))
        self._priors = torch.from_numpy(
            np.stack([row.answers + inherited.shift(view, row) for _, _, row in owned])
        )
        self.present = self._index >= 0
        self.logits = self._priors[self._index]
        """By page, slot and question."""
        self.correction = np.zeros_like(inherited[view])

    def answer(self, place: int, slot: int, caution: float) -> Floats:
        logits: Floats = self.logits[place, slot].numpy()
        return logits - withheld(logits - self._priors[self._index[place, slot]].numpy(), caution)

    def learn(self, task: Task) -> None:
        """Fits each fold and the whole at once, then calibrates the one by the others."""
        index, present = self._index[task.places], self.present[task.places]
        weights = task.weights * present.any(1, keepdim=True)
        used, local = index.unique(return_inverse=True)
        rows, priors = self._rows[used], self._priors[used]
        taught = (self._folds[task.places, None] != torch.arange(FOLDS + 1))[..., None]

        def loss(slopes: Tensor) -> Tensor:
            logits = pooled((priors[:, None] + torch.tensordot(rows, slopes, 1))[local], present)
            drift = torch.tensordot(self._kept, slopes, 1)
            return log_loss(logits, task.targets[:, None], weights[:, None] * taught) + _forgetting(drift)

        slopes = minimise(loss, (rows.shape[1], FOLDS + 1, 3), self._steps)
        shifts = torch.tensordot(self._rows, slopes, 1)[
            torch.arange(len(self._rows)), self._folds[self._owners]
        ]
        drift = self._kept @ slopes[:, FOLDS]

        def calibration_loss(change: Tensor) -> Tensor:
            logits = pooled((self._priors + _calibrated(shifts, change))[index], present)
            return log_loss(logits, task.targets, weights * task.real[:, None]) + _forgetting(
                _calibrated(drift, change)
            )

        change = minimise(calibration_loss, (2, 3))
        self.logits = (self._priors + _calibrated(shifts, change))[self._index]
        offset = _calibrated(0, change)
        self.correction = self._embedding.widen((_calibrated(slopes[:, FOLDS], change) - offset).numpy())
        self.correction[-1] += offset.numpy()


def _calibrated(shifts: Tensor, change: Tensor) -> Tensor:
    return shifts * (CALIBRATION_SPREADS[0] * change[0]).exp() + CALIBRATION_SPREADS[1] * change[1]


def _forgetting(drift: Tensor) -> Tensor:
    return REHEARSAL_WEIGHT * drift.square().sum()
