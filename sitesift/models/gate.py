"""Decides from the frozen set whether a new model takes the place of the active one."""

from collections import Counter
from typing import Any, NamedTuple

from sitesift.models.evaluation import HARMLESS, Results, accuracy, confusion, estimate, macro_f1
from sitesift.records import Decision

# Of normal pages and of bad ones alike. With fewer, a win says next to nothing.
MIN_PAGES = 3


class Ruling(NamedTuple):
    decision: Decision
    reason: str
    figures: dict[str, Any] | None = None


def rule(new: Results, active: Results, active_version: str) -> Ruling:
    """Both are results on the same pages."""
    normal = sum(result.truth in HARMLESS for result in new)
    lack = (
        f"the frozen set has {normal} normal and {len(new) - normal} bad pages, and the gate needs "
        f"{MIN_PAGES} of each: label more sites, from different families"
    )
    enough = min(normal, len(new) - normal) >= MIN_PAGES
    return _compare(new, active, active_version, "pages", None if enough else lack)


def rule_for_task(new: Results, active: Results, active_version: str) -> Ruling:
    """A task may have no harmless label."""
    lack = f"the gate needs {MIN_PAGES} frozen examples each of two labels: add more"
    enough = sum(count >= MIN_PAGES for count in Counter(result.truth for result in new).values()) >= 2
    return _compare(new, active, active_version, "examples", None if enough else lack)


def _compare(new: Results, active: Results, active_version: str, things: str, lack: str | None) -> Ruling:
    normal = sum(result.truth in HARMLESS for result in new)
    bad = len(new) - normal
    ours, theirs = _figures(new), _figures(active)
    figures = {"against": active_version, "normal": normal, "bad": bad, "new": ours, "active": theirs}
    if lack:
        return Ruling(Decision.UNDECIDED, lack, figures if new else None)
    facts = (
        f"on {len(new):,} frozen {things}, macro-F1 {ours['macro_f1']:.3f} against {theirs['macro_f1']:.3f}"
    )
    if normal:
        facts += f", false alarms {ours['false_alarms']} against {theirs['false_alarms']}"
    if ours["macro_f1"] <= theirs["macro_f1"]:
        return Ruling(Decision.REFUSED, f"no better than {active_version}: {facts}", figures)
    if ours["false_alarms"] > theirs["false_alarms"]:
        return Ruling(Decision.REFUSED, f"more false alarms than {active_version}: {facts}", figures)
    return Ruling(Decision.PROMOTED, f"better than {active_version}: {facts}", figures)


def _figures(results: Results) -> dict[str, float]:
    counts, f1 = confusion(results), estimate(macro_f1, results)
    shares = {"accuracy": accuracy(counts), "macro_f1": f1.value, "low": f1.low, "high": f1.high}
    alarms = sum(result.flagged and result.truth in HARMLESS for result in results)
    return {name: round(share, 6) for name, share in shares.items()} | {"false_alarms": alarms}
