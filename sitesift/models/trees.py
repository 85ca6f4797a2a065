"""Fitted decision trees, forests and boosted trees as plain arrays, for any number of labels."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sitesift.models.heads import Floats, Forest


@dataclass(frozen=True)
class Trees(Forest):
    """`shares` has a column for each label. A row's scores are the sums over its leaves."""

    def __call__(self, rows: Floats) -> Floats:
        return np.asarray(self.shares[self.leaves(rows)].sum(axis=1))


def forest_of(model: Any) -> Forest:
    """A forest of two labels on at most 256 features, as the page model stores it."""
    trees = _joined(_table(one.tree_, one.tree_.value[:, 0, 1]) for one in model.estimators_)
    return Forest(
        trees.roots, trees.features.astype(np.uint8), trees.thresholds, trees.children, trees.shares
    )


def from_forest(estimators: list[Any]) -> Trees:
    """A random forest's `estimators_`, or one tree. The scores are chances."""
    return _joined(_table(one.tree_, one.tree_.value[:, 0] / len(estimators)) for one in estimators)


def from_adaboost(model: Any) -> Trees:
    """The scores are shares of the weighted vote."""
    weights, votes = model.estimator_weights_ / model.estimator_weights_.sum(), np.eye(model.n_classes_)
    return _joined(
        _table(one.tree_, weight * votes[one.tree_.value[:, 0].argmax(axis=1)])
        for one, weight in zip(model.estimators_, weights, strict=False)
    )


def from_gradient_boosting(model: Any) -> Trees:
    """The scores are logits. Fit it with `init="zero"`."""
    # Two labels share one tree a round, which speaks for the second.
    columns = np.eye(model.n_classes_)[-model.estimators_.shape[1] :]
    return _joined(
        _table(one.tree_, model.learning_rate * one.tree_.value[:, 0] * column)
        for stage in model.estimators_
        for one, column in zip(stage, columns, strict=True)
    )


def from_xgboost(model: Any) -> Trees:
    """The scores are logits. Fit it with `base_score=0.5`, on dense rows: a sparse 0 counts as missing."""
    saved = json.loads(model.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]
    columns = np.eye(model.n_classes_)[int(model.n_classes_ == 2) :]
    tables = []
    for tree, column in zip(saved["trees"], saved["tree_info"], strict=True):
        # A leaf's condition is its value. At a threshold XGBoost goes right, and `Forest` left.
        conditions = np.array(tree["split_conditions"], np.float32)
        children = np.column_stack([tree["left_children"], tree["right_children"]])
        below = np.nextafter(conditions.astype(np.float16), np.float16(-np.inf))
        tables.append((tree["split_indices"], below, children, np.outer(conditions, columns[column])))
    return _joined(tables)


def _table(tree: Any, values: Any) -> tuple[Any, ...]:
    children = np.column_stack([tree.children_left, tree.children_right])
    return tree.feature.clip(0), tree.threshold, children, values


def _joined(tables: Iterable[tuple[Any, ...]]) -> Trees:
    features, thresholds, children, values = zip(*tables, strict=True)
    roots = np.cumsum([0, *map(len, children)])[:-1]
    linked = [
        root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs)
        for root, pairs in zip(roots, children, strict=True)
    ]
    return Trees(
        roots.astype(np.int32),
        np.concatenate(features).astype(np.int32),
        np.concatenate(thresholds).astype(np.float32),
        np.concatenate(linked).astype(np.int32),
        np.concatenate(values).astype(np.float32),
    )
