"""The one training loop, and running a network over many rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

import numpy as np

from sitesift.models.device import loading_libraries
from sitesift.models.heads import Floats

with loading_libraries():
    import torch
    from torch.utils.data import DataLoader, default_collate

BATCH = 16
RATE = 1e-3


@dataclass(frozen=True)
class Lazy(Sequence[Any]):
    """A row is made each time that it is asked for: a hundred thousand pictures would not fit in memory."""

    make: Callable[[int], Any]
    length: int

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, number: Any) -> Any:
        return self.make(range(self.length)[number])


def fit(
    network: torch.nn.Module,
    rates: Mapping[torch.nn.Module, float],
    examples: Sequence[tuple[Any, ...]],
    epochs: int,
    report: Callable[[int, int], None],
    *,
    batch_size: int = BATCH,
    decay: float = 1,
) -> None:
    """Adam on `network.loss(*batch)`, for the parts that have a rate. Seed it with torch.manual_seed.

    Each rate falls steadily to `decay` times itself.
    """
    network.eval().requires_grad_(False)
    groups = [{"params": p.train().requires_grad_().parameters(), "lr": rate} for p, rate in rates.items()]
    optimiser = torch.optim.Adam(groups, fused=True)
    batches, device = DataLoader(examples, batch_size, shuffle=True), _device_of(network)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, decay, epochs * len(batches))
    for epoch in range(epochs):
        for done, batch in enumerate(batches, epoch * len(batches) + 1):
            network.loss(*(column.to(device) for column in batch)).backward()
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            report(done, epochs * len(batches))


def run(network: torch.nn.Module, rows: Sequence[Any]) -> Floats:
    network.eval()
    with torch.no_grad():
        outputs = [
            network(default_collate(batch).to(_device_of(network)))
            for batch in batched(rows, BATCH, strict=False)
        ]
    return np.asarray(torch.cat(outputs).cpu())


def _device_of(network: torch.nn.Module) -> torch.device:
    return next(network.parameters()).device
