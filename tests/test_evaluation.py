"""The arithmetic of scores, on cases small enough to work out."""

import pytest

from sitesift.models.evaluation import (
    Result,
    accuracy,
    calibration_error,
    caught,
    confusion,
    estimate,
    false_alarms,
    macro_f1,
    macro_precision,
    macro_recall,
)

RESULTS = [
    Result("gambling", "gambling", 0.95, "a", "test"),
    Result("gambling", "attraction", 0.55, "b", "test"),
    Result("gambling", None, None, "c", "test"),
    Result("normal", "normal", 0.95, "d", "test"),
    Result("normal", "gambling", 0.95, "e", "test"),
]


def test_the_figures():
    counts = confusion(RESULTS)
    assert accuracy(counts) == 0.4
    assert macro_precision(counts) == 0.75
    assert macro_recall(counts) == pytest.approx((1 / 3 + 1 / 2) / 2)
    assert caught(counts) == pytest.approx(2 / 3)
    assert false_alarms(counts) == 0.5
    assert macro_f1(counts) == pytest.approx((2 / 5 + 2 / 3) / 2)
    assert calibration_error(RESULTS) == pytest.approx((0.85 + 0.55) / 4)


def test_mirrors_do_not_narrow_an_interval():
    assert estimate(caught, RESULTS * 50) == estimate(caught, RESULTS)
