"""The recipes `cart`, `gbdt`, `random-forest` and `bigrams`, on hashed characters and pairs of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.tree import DecisionTreeClassifier

from sitesift.models import trees
from sitesift.models.arrays import DamagedModel, arrays_of, build, check_like
from sitesift.models.headlines.answers import SUBJECTS, HeadlineClassifier
from sitesift.models.headlines.letters import MAX_CHARACTERS
from sitesift.models.heads import MAX_DEPTH, Floats, Linear
from sitesift.models.logistic import refit
from sitesift.models.recipes.base import ModelFile
from sitesift.models.tasks.base import Course
from sitesift.records import Subject

WIDTH = 2**13
PENALTY = 0.3

_hashed = HashingVectorizer(
    analyzer="char", ngram_range=(1, 2), n_features=WIDTH, binary=True, norm=None, dtype=np.float32
).transform
_BLANK = Linear(np.zeros((WIDTH, len(SUBJECTS)), np.float32), np.zeros(len(SUBJECTS), np.float32))


@dataclass(frozen=True)
class BaselineClassifier(HeadlineClassifier):
    head: Linear | trees.Trees
    gives_logits: bool

    def read(self, texts: Sequence[str]) -> list[str]:
        return _heads(texts)

    def weigh(self, readings: Sequence[str]) -> Floats:
        scores = self.head(_hashed(readings).toarray())
        return np.asarray(softmax(scores, axis=1) if self.gives_logits else scores.clip(0, 1))


def train(recipe: str, course: Course[str]) -> ModelFile:
    rows = _hashed(_heads([example.item for example in course.examples]))
    truth = np.array([SUBJECTS.index(Subject(example.label)) for example in course.examples])
    if recipe == "bigrams":
        linear = refit(_BLANK, csr_array(rows), truth, np.ones(len(truth), np.float32), PENALTY)
        return ModelFile(recipe, arrays_of(linear))
    shape = {"max_depth": MAX_DEPTH - 1, "random_state": course.seed}
    if recipe == "gbdt":
        boosting = GradientBoostingClassifier(init="zero", random_state=course.seed)
        fitted = trees.from_gradient_boosting(boosting.fit(rows, truth))
    elif recipe == "cart":
        fitted = trees.from_forest([DecisionTreeClassifier(**shape).fit(rows, truth)])
    else:
        fitted = trees.from_forest(RandomForestClassifier(**shape).fit(rows, truth).estimators_)
    # A label that was never taught gets a chance, or a logit, that never wins.
    shares = np.full((len(fitted.shares), len(SUBJECTS)), -(recipe == "gbdt"), np.float32)
    shares[:, np.unique(truth)] = fitted.shares
    return ModelFile(recipe, arrays_of(replace(fitted, shares=shares)))


def load(model: ModelFile) -> BaselineClassifier:
    if model.recipe == "bigrams":
        check_like(arrays_of(_BLANK), model.arrays)
        return BaselineClassifier(build(Linear, model.arrays), gives_logits=True)
    numbers = np.zeros((1, 2), np.int32)
    sound = trees.Trees(numbers[0], numbers[0], _BLANK.bias, numbers, _BLANK.weights[:1])
    check_like(arrays_of(sound), model.arrays, any_length=("",))
    if not (forest := build(trees.Trees, model.arrays)).is_sound(WIDTH):
        raise DamagedModel("a path through its trees does not end")
    return BaselineClassifier(forest, gives_logits=model.recipe == "gbdt")


def _heads(texts: Sequence[str]) -> list[str]:
    return [text[:MAX_CHARACTERS].encode(errors="replace").decode() for text in texts]
