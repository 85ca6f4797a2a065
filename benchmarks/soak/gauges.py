"""What a scan holds as it goes: memory by kind of process, open descriptors, and the database."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import psutil

from benchmarks.speed.meter import part_of

# The browser is replaced as the scan goes, so only these can keep growing.
LASTING = ("command", "crawler", "analysers", "Playwright's driver")
MEGABYTE = 2**20


@dataclass(frozen=True)
class Weighing:
    megabytes: Counter[str]
    """PSS, which counts a shared page once."""
    descriptors: int
    database_megabytes: float


def weigh(database: Path) -> Weighing:
    megabytes, descriptors = Counter[str](), 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            part = part_of(process)
            megabytes[part if part in LASTING else "browser"] += process.memory_full_info().pss // MEGABYTE
            descriptors += process.num_fds() if part in LASTING else 0
    stored = 0
    for path in database.parent.glob(f"{database.name}*"):
        with suppress(FileNotFoundError):
            stored += path.stat().st_size
    return Weighing(megabytes, descriptors, stored / MEGABYTE)


def figures(weighings: Sequence[Weighing]) -> dict[str, float]:
    """Medians, but for the peak and the database."""
    totals = [each.megabytes.total() for each in weighings]
    return {
        **{part: median(each.megabytes[part] for each in weighings) for part in (*LASTING, "browser")},
        "all, MB": median(totals),
        "peak, MB": max(totals),
        "descriptors": median(each.descriptors for each in weighings),
        "database, MB": weighings[-1].database_megabytes,
    }


def lasting_megabytes(weighings: Sequence[Weighing]) -> float:
    return median(sum(each.megabytes[part] for part in LASTING) for each in weighings)
