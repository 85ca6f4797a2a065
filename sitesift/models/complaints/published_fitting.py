"""Fits the paper's models. It names no settings, so each learner has its library's defaults."""

import shlex
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from sitesift.errors import SitesiftError
from sitesift.models import trees
from sitesift.models.arrays import arrays_of
from sitesift.models.complaints.calibration import Places, best_scale, out_of_fold
from sitesift.models.complaints.default import Signs
from sitesift.models.complaints.fitting import groups_with, numbered
from sitesift.models.complaints.published import Bag, Ensemble, Stacking, Voting, bags
from sitesift.models.heads import MAX_DEPTH, Linear
from sitesift.models.recipes.base import ModelFile
from sitesift.models.tasks.base import Example

MAX_WORDS = 2000


class Table(NamedTuple):
    rows: csr_array
    truth: Places
    groups: Any
    seed: int

    def part(self, places: Places) -> Table:
        return Table(self.rows[places], self.truth[places], self.groups[places], self.seed)


def fit_published(recipe: str, examples: Sequence[Example[str]], signs: Signs, seed: int) -> ModelFile:
    labels, truth = numbered(examples)
    groups, counts = np.array([one.group for one in examples]), bags([one.item for one in examples])
    buckets = commonest(counts, groups.tolist(), least=2)
    table, fit = Table(counts[:, buckets], truth, groups, seed), LEARNERS[recipe]
    held, scores = out_of_fold(
        lambda taught, held: fit(table.part(taught))(table.rows[held].toarray()), truth, groups.tolist(), seed
    )
    bag = Bag(buckets.astype(np.int32), np.array([best_scale(scores, truth[held])], np.float32))
    arrays = arrays_of(bag, "bag.") | arrays_of(fit(table), "ensemble.") | arrays_of(signs, "signs.")
    return ModelFile(recipe, arrays, {"sections": labels})


def commonest(counts: csr_array, groups: Sequence[str], least: int) -> Places:
    """The columns that are in `least` groups or more."""
    spread = groups_with(counts, groups)
    buckets = np.argsort(-spread, kind="stable")[: min(MAX_WORDS, np.count_nonzero(spread >= least))]
    if not len(buckets):
        raise SitesiftError("this recipe learns the words that complaints share, and these share none")
    return buckets


def _voting(table: Table) -> Voting:
    tree = DecisionTreeClassifier(max_depth=MAX_DEPTH - 1, random_state=table.seed)
    return Voting(
        _linear(_fitted(LinearSVC(random_state=table.seed), table)),
        _linear(_fitted(LogisticRegression(max_iter=1000), table)),
        trees.from_forest([_fitted(tree, table)]),
    )


def _stacking(table: Table) -> Stacking:
    """The forest learns from what the three say of rows that they have not seen."""
    members, width = _voting(table), table.truth.max() + 1
    # Rows that cannot be held out keep the opinions of the members that learnt them.
    opinions = members.opinions(table.rows.toarray())

    def note(taught: Places, held: Places) -> Any:
        opinions[held] = _voting(table.part(taught)).opinions(table.rows[held].toarray())
        return opinions[held, :width]

    out_of_fold(note, table.truth, table.groups.tolist(), table.seed)
    forest = RandomForestClassifier(max_depth=MAX_DEPTH - 1, random_state=table.seed).fit(
        opinions, table.truth
    )
    return Stacking(members, trees.from_forest(forest.estimators_))


def _adaboost(table: Table) -> Ensemble:
    try:
        return trees.from_adaboost(_fitted(AdaBoostClassifier(random_state=table.seed), table))
    except ValueError as error:
        raise SitesiftError("AdaBoost found no word that tells these sections apart") from error


def _gradient_boosting(table: Table) -> Ensemble:
    learner = GradientBoostingClassifier(init="zero", random_state=table.seed)
    return trees.from_gradient_boosting(_fitted(learner, table))


def _xgboost(table: Table) -> Ensemble:
    try:
        from xgboost import XGBClassifier
    except ImportError:
        install = f"uv pip install --python {shlex.quote(sys.executable)} xgboost-cpu"
        raise SitesiftError(f"this recipe needs XGBoost: run `{install}`") from None
    learner = XGBClassifier(base_score=0.5, random_state=table.seed)
    return trees.from_xgboost(learner.fit(table.rows.toarray(), table.truth))


def _fitted(learner: Any, table: Table) -> Any:
    # liblinear and the trees take 32-bit indices only.
    rows = table.rows
    narrow = csr_array((rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)), rows.shape)
    return learner.fit(narrow, table.truth)


def _linear(model: Any) -> Linear:
    """scikit-learn gives two labels one column."""
    fitted = Linear(model.coef_.T.astype(np.float32), model.intercept_.astype(np.float32))
    halves = np.array([-0.5, 0.5], np.float32)
    return fitted if len(fitted.bias) > 1 else Linear(fitted.weights * halves, fitted.bias * halves)


LEARNERS: dict[str, Callable[[Table], Ensemble]] = {
    "ensem-sldr": _stacking,
    "voting": _voting,
    "adaboost": _adaboost,
    "gradient-boosting": _gradient_boosting,
    "xgboost": _xgboost,
}
