"""The heads against scikit-learn, the model file, and a small real training run."""

import pickle

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file
from sklearn.ensemble import ExtraTreesClassifier

from sitesift.errors import SitesiftError
from sitesift.models.classifier import TextClassifier
from sitesift.models.encoders import TextEncoder
from sitesift.models.heads import sigmoid
from sitesift.models.model import STARTER, Model
from sitesift.models.modelfile import read_model
from sitesift.models.training.examples import written_rows
from sitesift.models.training.fitting import fit_linear, fit_stack, out_of_fold
from sitesift.models.training.words import train_words
from sitesift.models.trees import forest_of
from sitesift.models.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def noisy():
    """Rows, answers, and the true probability of each answer."""
    dice = np.random.default_rng(0)
    rows = dice.normal(size=(3000, 4)).astype(np.float32) * [1, 10, 0.1, 1] + [0, 50, 0, 0]
    chances = sigmoid(2 * rows[:, 0] - 0.1 * (rows[:, 1] - 50))
    return rows.astype(np.float32), dice.random(len(rows)) < chances, chances


def test_a_forest_answers_as_scikit_learn_does(noisy):
    rows, answers, _ = noisy
    learner = ExtraTreesClassifier(10, min_samples_leaf=20, random_state=0).fit(rows, answers)
    expected = learner.predict_proba(rows)[:, 1].clip(0.003, 0.997)
    assert sigmoid(forest_of(learner)(rows)) == pytest.approx(expected, abs=1e-4)


def test_a_line_takes_unscaled_rows(noisy):
    rows, answers, chances = noisy
    line = fit_linear(rows, (answers, np.ones(len(rows))))
    assert np.abs(sigmoid(line(rows)[:, 0]) - chances).mean() < 0.02


def test_a_stack_is_calibrated_out_of_fold(noisy):
    rows, answers, chances = noisy
    ones = np.ones(len(rows))
    _, logits = fit_stack(rows, (answers, ones), np.arange(len(rows)) % 3, ones)
    assert np.abs(sigmoid(logits) - chances).mean() < 0.04


def test_no_row_is_predicted_by_a_fit_that_saw_its_fold():
    folds = np.array([0, 1, 0, 2])
    seen = out_of_fold(folds, lambda train, held: np.full(held.sum(), (2.0 ** folds[train]).sum()))
    assert seen.tolist() == [6, 6, 6, 4]


def test_the_starter_is_small_and_holds_only_numbers(tmp_path):
    assert STARTER.stat().st_size < 10_000_000
    with safe_open(STARTER, "np") as file:
        assert file.metadata() == {"format": "sitesift model 1"}
    Model.from_arrays(read_model().arrays).save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == STARTER.read_bytes()


def test_other_files_are_refused_by_name(tmp_path):
    (tmp_path / "pickled").write_bytes(pickle.dumps({"weights": [1]}))
    save_file({"weights": np.ones(2)}, tmp_path / "foreign")
    for name in ("pickled", "foreign", "missing"):
        with pytest.raises(SitesiftError, match=name):
            read_model(tmp_path / name)


def test_training_on_a_few_languages_carries_over_to_another():
    without = {language for language, _ in written_rows()} - {"es", "de", "fr", "nl"}
    encoder = TextEncoder("cpu", 2)
    model = train_words([], encoder, without).words
    unseen = [row for language, row in written_rows() if language == "pt" and row["kind"] == "page"]
    classifier = TextClassifier(model, encoder, Vocabulary(without))
    verdicts = classifier.classify([f"{row['title']} {row['body']}" for row in unseen])
    flagged = np.array([verdict.label not in (None, "normal") for verdict in verdicts])
    bad = np.array([row["label"] != "normal" for row in unseen])
    assert flagged[bad].mean() > 0.6
    assert flagged[~bad].mean() < 0.1
