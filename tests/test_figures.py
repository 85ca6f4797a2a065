"""The benchmark's arithmetic, on cases small enough to work out."""

import pytest

from benchmarks.figures import Result, calibration_error, caught, false_alarms, macro_f1, with_interval

RESULTS = [
    Result("gambling", "gambling", 0.95, "a", "test"),
    Result("gambling", "attraction", 0.55, "b", "test"),
    Result("gambling", None, None, "c", "test"),
    Result("normal", "normal", 0.95, "d", "test"),
    Result("normal", "gambling", 0.95, "e", "test"),
]


def test_the_figures():
    assert caught(RESULTS) == pytest.approx(2 / 3)
    assert false_alarms(RESULTS) == 0.5
    assert macro_f1(RESULTS) == pytest.approx((2 / 5 + 2 / 3) / 2)
    assert calibration_error(RESULTS) == pytest.approx((0.85 + 0.55) / 4)


def test_mirrors_do_not_narrow_an_interval():
    assert with_interval(caught, RESULTS * 50) == with_interval(caught, RESULTS)
