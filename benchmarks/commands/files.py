"""The files that the commands are given."""

import random
from collections.abc import Iterable
from pathlib import Path

from benchmarks.filling import url_of
from benchmarks.scale import write_list
from sitesift.models.complaints.written import read_written, with_slips

SITES_PER_LABEL, SITES_PER_TEXT = 10, 100


def write_files(folder: Path, sites: int) -> None:
    def write(name: str, lines: Iterable[str]) -> None:
        (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    write_list(folder / "new.txt", sites)
    write("done.txt", map(url_of, range(1, sites + 1)))
    write("labels.csv", ["url,label", *(f"{url_of(n)},normal" for n in range(1, sites + 1, SITES_PER_LABEL))])
    # Each has typos and a URL of its own, so that few words can be worked out once for all.
    chance, written = random.Random(0), [one.item for one in read_written()]
    numbers = range(0, sites, SITES_PER_TEXT)
    write("texts.txt", (f"{with_slips(chance.choice(written), chance)} see pay{n}.example" for n in numbers))
