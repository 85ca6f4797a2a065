"""A user's labelled texts or pictures, from a table or from a folder for each label."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sitesift.crawler.lists.named import Layout, Record, passed_over, read_named
from sitesift.errors import SitesiftError
from sitesift.models.families import Member, find_families
from sitesift.models.holdout import Page
from sitesift.models.images.folders import Listing
from sitesift.models.recipes.base import Progress
from sitesift.models.tasks import IMAGE_TASKS, task_named
from sitesift.models.tasks.base import Example
from sitesift.textfiles import name_of, open_input, path_in
from sitesift.workers.label_files import COLUMN_NAMES
from sitesift.workers.table import MAX_ROWS, TEST, TRAIN, refuse_faults

MAX_LABELS, MAX_LABEL_LENGTH = 50, 40
COLUMNS = {
    "label": (*COLUMN_NAMES["label"], "section"),
    "group": COLUMN_NAMES["group"],
    "split": ("split",),
}
TEXT = {"text": ("text", "headline", "complaint", "description", "input", "title")}
FILE = {"file": ("file", "path", "image", "filename", "file name", "input")}
# "Section 66", "u/s 66" and a spreadsheet's "66.0" are all 66.
_AROUND_A_SECTION = re.compile(r"^(?:section|sec\.?|u/s)\s*(?=\d)|(?<=\d)[.,]0{0,2}$", re.IGNORECASE)


class _Row(NamedTuple):
    where: str
    item: Any
    label: str
    group: str = ""
    split: str = ""


class Dataset:
    """Each example stands as a page in the frozen set's books, with its place as the id."""

    def __init__(self, task: str, source: str, progress: Progress) -> None:
        is_folder = task in IMAGE_TASKS and Path(source).is_dir()
        listed, self.notes = _in_folders(Path(source)) if is_folder else _in_table(source, task)
        rows = _checked(listed, task, name_of(source))
        self.examples: Sequence[Example[Any]] = task_named(task).examples(
            [row.item for row in rows], [row.label for row in rows], progress
        )
        if dropped := len(rows) - len(self.examples):
            self.notes.append(f"{dropped:,} of {len(rows):,} are left out as copies, or as unreadable")
        self.has_splits = any(row.split for row in rows)
        group_of = {row.item: row.group for row in rows}
        families = find_families(
            Member(example.group, group_of.get(example.item), np.empty(0, np.int64))
            for example in self.examples
        )
        in_test = {row.item for row in rows if row.split == TEST}
        tested = {family for family, one in zip(families, self.examples, strict=True) if one.item in in_test}
        self.pages = [
            Page(place, family, _mark(one.item), one.label, family in tested if self.has_splits else None)
            for place, (family, one) in enumerate(zip(families, self.examples, strict=True))
        ]


def _mark(item: str | Path) -> Any:
    content = item.read_bytes() if isinstance(item, Path) else item.encode()
    return np.frombuffer(hashlib.blake2b(content, digest_size=8).digest(), "<i8")


def _in_table(file: str, task: str) -> tuple[list[_Row], list[str]]:
    """The rows, and notes on what was passed over."""
    names = FILE if task in IMAGE_TASKS else TEXT
    with open_input(file) as stream:
        records = read_named(stream, name_of(file), Layout(names | COLUMNS, (*names, "label")), MAX_ROWS)
    # The rest of such a text would be taken for its label, and then be shown and stored.
    cut = (record.where for record in records if record.overflows)
    refuse_faults(
        name_of(file), [f"{line} has more cells than the header: put its text in quotes" for line in cut]
    )
    return [_row_of(record, file) for record in records if not record.skipped], passed_over(records)


def _row_of(record: Record, file: str) -> _Row:
    cells = record.cells
    item = cells.get("text") or (cells.get("file") and path_in(file, cells["file"]))
    label = _AROUND_A_SECTION.sub("", unicodedata.normalize("NFKC", cells["label"]))
    return _Row(record.where, item, label, cells["group"], cells["split"].lower())


def _in_folders(top: Path) -> tuple[list[_Row], list[str]]:
    """LABEL/..., or SPLIT/LABEL/..."""
    listing, rows = Listing([top]), []
    for path in listing.paths:
        folders = list(path.relative_to(top).parts[:-1])
        split = folders.pop(0).lower() if folders and folders[0].lower() in (*TRAIN, TEST) else ""
        if folders:
            rows.append(_Row(f"the folder {folders[0]}", path, folders[0], split=split))
    left = {
        "hidden or not pictures": listing.passed_over,
        "in no label's folder": len(listing.paths) - len(rows),
    }
    return rows, [f"Passed over, as {why}: {count:,}" for why, count in left.items() if count]


def _checked(rows: list[_Row], task: str, name: str) -> list[_Row]:
    """Labels that differ only in case are one, spelt as the task does, or else as it was first."""
    known = task_named(task).labels
    spelling = {label.casefold(): label for label in known or reversed([row.label for row in rows])}
    faults = [f"{row.where}: {fault}" for row in rows if (fault := _fault(row, task, known))]
    refuse_faults(name, list(dict.fromkeys(faults)))
    if not rows:
        raise SitesiftError(f"{name} has nothing to learn from: it needs a row, or a folder, for each label")
    if len(rows) > MAX_ROWS or len(spelling) > MAX_LABELS:
        raise SitesiftError(f"{name} has more than {MAX_ROWS:,} items or {MAX_LABELS} labels")
    return [row._replace(label=spelling[row.label.casefold()]) for row in rows]


def _fault(row: _Row, task: str, known: Sequence[str] | None) -> str | None:
    """Never quotes a text, which may be personal."""
    if not row.item:
        return f"it has no {'file' if task in IMAGE_TASKS else 'text'}"
    if isinstance(row.item, Path) and not row.item.is_file():
        return f"there is no file {str(row.item)[:200]!r}"
    if not 0 < len(row.label) <= MAX_LABEL_LENGTH:
        return f"the label must have 1 to {MAX_LABEL_LENGTH} characters"
    if known and row.label.casefold() not in known:
        return f"{row.label!r} is not one of the labels {', '.join(known)}"
    if row.split not in ("", *TRAIN, TEST):
        return "the split must be train, validation or test"
    return None
