"""Prints what the laps showed."""

from collections import Counter
from datetime import datetime
from itertools import batched
from math import ceil, inf
from statistics import mean

from benchmarks.speed.contenders import Lap
from benchmarks.speed.pages import NORMAL

STRETCHES = 5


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
    """A bad page is right with any label but normal, and a dead host with none."""
    found = {row["url"]: row["label"] for row in lap.rows}
    right, total = Counter[str](), Counter[str]()
    for site in lap.sites:
        kind, label = site.page.kind if site.page else "dead", found[site.url]
        total[kind] += 1
        right[kind] += (
            (label is not None and (label == NORMAL) == (kind == NORMAL)) if site.page else not label
        )
    say("", "right: " + "; ".join(f"{kind} {right[kind]} of {total[kind]}" for kind in sorted(total)))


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
