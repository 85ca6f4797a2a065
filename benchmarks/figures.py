"""Prints the scores of a set of results."""

from statistics import fmean

from sitesift.models.evaluation import (
    NO_LABEL,
    Results,
    calibration_error,
    caught,
    class_figures,
    confusion,
    estimate,
    false_alarms,
    macro_f1,
)
from sitesift.records import Label


def print_flags(name: str, results: Results, *, f1: bool = True) -> None:
    bad = sum(result.truth != Label.NORMAL for result in results)
    print(
        f"{name}: flags {estimate(caught, results):.1%} of {bad} bad,"
        f" {estimate(false_alarms, results):.1%} of {len(results) - bad} normal"
        + (f"; macro-F1 {estimate(macro_f1, results):.3f}" if f1 else "")
    )


def print_report(name: str, results: Results, *, f1: bool = True) -> None:
    print(f"\n== {name}")
    print_flags("test", [result for result in results if result.split == "test"], f1=f1)
    if any(result.split != "test" for result in results):
        print_flags("pooled", results, f1=f1)
    sure = [result for result in results if result.flagged and not result.needs_review]
    print(
        f"labelled {fmean(r.label is not None for r in results):.1%};"
        f" ECE {calibration_error(results):.3f};"
        f" sent to review {fmean(r.needs_review for r in results):.1%};"
        f" sure flags {len(sure)}, false {sum(r.truth == Label.NORMAL for r in sure)}"
    )
    counts = confusion(results)
    columns = (*Label, NO_LABEL, "precision", "recall", "F1")
    print(f"{'truth':<11}" + "".join(f"{column:>11}" for column in columns))
    for truth, row in zip(Label, counts, strict=True):
        if row.any():
            cells = [f"{count:>11}" for count in row]
            print(
                f"{truth:<11}",
                *cells,
                *(f"{x:>11.3f}" for x in class_figures(counts, list(Label).index(truth))),
                sep="",
            )
