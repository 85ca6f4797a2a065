"""Fits corrections to labels that are given to pages, though answers are about the parts of a page."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

Tensor = Any
ABSENT = -1e4
STEPS = 50


def pooled(logits: Tensor, present: Tensor) -> Tensor:
    """From [page, slot, ..., question] to [page, ..., question], as fusion.pool and fusion.fuse do.

    The pictures' odds are averaged. Either they or the document can convict; the worst part tells the kind.
    """
    counts = present[:, 1:].sum(1, keepdim=True).clamp(min=1).expand_as(present).clone()
    counts[:, 0] = 1
    shares = torch.where(present, -counts.log(), ABSENT)
    bad = logits[..., :1] + shares.reshape(*shares.shape, *[1] * (logits.ndim - 2))
    kinds = (bad.detach().softmax(1) * logits[..., 1:]).sum(1)
    return torch.cat([bad.logsumexp(1), kinds], -1)


def log_loss(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    losses = binary_cross_entropy_with_logits(logits, targets.expand_as(logits), reduction="none")
    return (weights * losses).sum()


def minimise(loss: Callable[[Tensor], Tensor], shape: tuple[int, ...], steps: Tensor = 1) -> Tensor:
    """The likeliest weights, when each is expected to be standard normal. `steps` only speeds the search."""
    unknowns = torch.zeros(shape, requires_grad=True)
    search = torch.optim.LBFGS(
        [unknowns], max_iter=STEPS, history_size=10, tolerance_change=1e-3, line_search_fn="strong_wolfe"
    )

    def measure() -> Tensor:
        search.zero_grad()
        weights = unknowns * steps
        total = loss(weights) + weights.square().sum() / 2
        total.backward()
        return total

    search.step(measure)
    return unknowns.detach() * steps
