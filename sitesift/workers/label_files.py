"""Reads a file of labels."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sitesift.crawler.lists.named import Layout, Record, read_named
from sitesift.passwords import hide_passwords
from sitesift.records import Label
from sitesift.textfiles import name_of, open_input
from sitesift.workers.labelling import Fate, Wish, wish_for

MAX_LINES = 1_000_000
COLUMN_NAMES = {
    "url": ("url", "urls", "domain", "website", "site", "host", "link", "address"),
    "label": ("label", "labels", "class", "category"),
    "group": ("group", "site group", "family"),
}
_LAYOUT = Layout(COLUMN_NAMES | {"time": ("labelled at",)}, ("url", "label"))
# As `label export` writes it. Such times sort as text.
_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def label_named(text: str) -> Label | None:
    return Label.__members__.get(text.upper())


def read_wishes(file: str) -> list[Wish]:
    """The whole file first, so that one which cannot be read changes nothing."""
    with open_input(file) as stream:
        records = read_named(stream, name_of(file), _LAYOUT, MAX_LINES)
    return [
        replace(_wish_in(each), line=each.line, input=hide_passwords(each.text[:1000]))
        for each in _without_history(records)
    ]


def _without_history(records: Sequence[Record]) -> list[Record]:
    """Of an export's rows for one URL only the latest counts, even if it takes the label back."""
    dated = [each for each in records if _TIME.fullmatch(each.cells.get("time", ""))]
    latest = {each.cells["url"]: each for each in sorted(dated, key=lambda each: each.cells["time"])}
    replaced = {id(each): last for each in dated if (last := latest[each.cells["url"]]) is not each}
    return [
        each._replace(skipped=f"replaced by {replaced[id(each)].where}") if id(each) in replaced else each
        for each in records
    ]


def _wish_in(record: Record) -> Wish:
    if record.skipped:
        return Wish(record.line, "", Fate.SKIPPED, reason=record.skipped)
    name = record.cells["label"]
    group = record.cells["group"].removeprefix("'")  # An export puts it before what looks like a formula.
    wish = wish_for(record.cells["url"], label_named(name), group)
    if wish.outcome or wish.label:
        return wish
    if not name:
        return wish.ended(Fate.SKIPPED, "the label cell is empty")
    return wish.ended(Fate.REJECTED, f"{name[:40]!r} is not one of the labels {', '.join(Label)}")
