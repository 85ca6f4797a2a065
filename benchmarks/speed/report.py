"""Prints what the laps showed."""

from collections import Counter
from datetime import datetime
from itertools import batched
from math import ceil, inf
from statistics import mean

from benchmarks.speed.contenders import Lap
from benchmarks.speed.pages import NORMAL

STRETCHES = 5
DEAD = "dead"


def say(name: str, text: str) -> None:
    print(f"{name:<12}{text}", flush=True)


def speed(name: str, one: Lap, many: Lap) -> float:
    """Start-up is the time that one URL takes. Returns the pages a second without it."""
    pages = len(many.sites) - 1
    rate = pages / (many.seconds - one.seconds)
    say(name, f"{rate:.2f} pages a second; {pages + 1} in {many.seconds:.1f} s, one in {one.seconds:.1f} s")
    costs = many.meter.cpu_ms - one.meter.cpu_ms
    parts = ", ".join(f"{part} {ms / pages:.0f}" for part, ms in costs.most_common())
    say("", f"{costs.total() / pages:.0f} ms of CPU a page: {parts}")
    say("", f"cores {mean(sample.busy for sample in many.meter.samples):.0%} busy")
    return rate


def labels(lap: Lap) -> None:
    rows = {row["url"]: row for row in lap.rows}
    right, total, reviewed = Counter[str](), Counter[str](), 0
    for site in lap.sites:
        kind, row = site.page.kind if site.page else DEAD, rows[site.url]
        is_right = _is_right(kind, row["label"])
        total[kind] += 1
        right[kind] += is_right
        reviewed += row["needs_review"] and not is_right
    say("", "right: " + "; ".join(f"{kind} {right[kind]} of {total[kind]}" for kind in sorted(total)))
    say("", f"{reviewed} of the {total.total() - right.total()} others went to review")


def _is_right(kind: str, label: str | None) -> bool:
    """A bad page is right with any label but normal."""
    if label is None or kind == DEAD:
        return label is None and kind == DEAD
    return (label == NORMAL) == (kind == NORMAL)


def memory(lap: Lap) -> None:
    samples = lap.meter.samples
    peaks = (
        max(one.megabytes for one in part)
        for part in batched(samples, ceil(len(samples) / STRETCHES), strict=False)
    )
    say("", f"peak memory in each fifth of the run: {', '.join(f'{peak:,.0f}' for peak in peaks)} MB")


def waiting(lap: Lap) -> None:
    """After the last live page there is only waiting to do, for the last dead hosts."""
    live = {site.url for site in lap.sites if site.page}
    judged = [event for event in lap.events if event["message"] == "judged" and event["url"] in live]
    last = datetime.fromisoformat(judged[-1]["time"]).timestamp()
    samples = lap.meter.samples
    working, overall = (mean(one.busy for one in samples if one.at <= end) for end in (last, inf))
    tail = max(samples[-1].at - last, 0)
    say("realistic", f"{len(lap.sites)} URLs in {lap.seconds:.1f} s, the last {tail:.0f} s on dead hosts")
    say("", f"cores {working:.0%} busy until then, and {overall:.0%} in all")
