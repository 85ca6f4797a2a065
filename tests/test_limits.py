import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

TABLE = Path(__file__).parents[1] / "docs/limits.md"
UNITS = {"": 1, " KB": 2**10, " MB": 2**20, " GiB": 2**30, " megapixels": 10**6, "%": 0.01}


def stated():
    """Each constant that the table names, with the text of its row."""
    for row in TABLE.read_text().splitlines():
        if row.startswith("|"):
            *_, limit, past, names, _ = row.split("|")
            owner = ""
            for name in re.findall(r"`([\w.]+)`", names):
                place, _, name = name.rpartition(".")
                owner = place or owner
                yield pytest.param(f"sitesift.{owner}", name, limit + past, id=f"{owner}.{name}")


@pytest.mark.parametrize(("owner", "name", "text"), list(stated()))
def test_the_table_gives_the_figure_in_the_code(owner, name, text):
    holder = resolve_name(owner)
    figures = re.findall(rf"(\d[\d,]*(?:\.\d+)?)({'|'.join(reversed(UNITS))})", text)
    value = holder[name] if isinstance(holder, dict) else getattr(holder, name)
    assert pytest.approx(value, rel=1e-12) in [float(n.replace(",", "")) * UNITS[unit] for n, unit in figures]


def test_the_cheap_limits_hold_at_their_edge():
    rows = (
        "a URL",
        "quoted cell",
        "title rows",
        "WARC headers",
        "HTTP headers",
        "the settings file",
        "entities",
    )
    command = [sys.executable, "-m", "benchmarks.limits", *rows]
    answer = subprocess.run(command, cwd=TABLE.parents[1], capture_output=True, text=True, check=False)
    assert [row.split(" | ")[-1] for row in answer.stdout.splitlines()[2:]] == ["holds |"] * len(rows), answer
