"""How long each page of the console takes over HTTP, with a million sites."""

import argparse
import html
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import urllib3

from benchmarks.cluster import kill
from benchmarks.filling import filled, url_of
from benchmarks.running import environment_with
from sitesift.web.pages import link
from sitesift.web.sites import PAGE_SIZE

REPEATS = 5
LIMIT_MS = 300


def pages(count: int) -> dict[str, str]:
    early = url_of(count // 1000 + 1)
    searches: dict[str, dict[str, object]] = {
        "newest": {},
        "gallery": {"view": "gallery"},
        "deep page": {"before": count // 100},
        "label": {"result": "porn"},
        "label, deep page": {"result": "gambling", "before": count // 2},
        "state": {"result": "timeout"},
        "state that none has": {"result": "crashed"},
        "in review": {"flag": "doubtful"},
        "tampered": {"flag": "tampered"},
        "labelled": {"flag": "labelled"},
        "oldest list": {"list": "list-0"},
        "large mirror group": {"mirrors": 1},
        "three filters": {"result": "porn", "flag": "doubtful", "list": "list-3"},
        "filters that none meets": {"result": "gambling", "flag": "tampered"},
        "one URL": {"q": early},
        "part of a name": {"q": early.partition(".example")[0][-7:]},
        "common word": {"q": "casino"},
        "common word, deep page": {"q": "library", "before": count // 10},
        "rare phrase of common words": {"q": "live casino 4242"},
        "absent word": {"q": "zeppelin"},
        "absent phrase of common words": {"q": "garden casino"},
        "common words in another order": {"q": "casino live"},
        "two Chinese characters": {"q": "博彩"},
        "two absent characters": {"q": "zq"},
        "word and filters": {"q": "lotus", "result": "porn", "list": "list-1"},
        "common word, filter that none meets": {"q": "casino", "result": "parked"},
    }
    return {
        "dashboard": "/",
        "add sites": "/add",
        **{f"sites: {name}": link("/sites", **query) for name, query in searches.items()},
        "a site": f"/sites/{count // 2 + 1}",
        "a site with many mirrors": "/sites/1",
        "review": "/review",
        "review, 300 skipped": link("/review", skip=list(range(13, 13 * 301, 13))),
        "exports": "/exports",
        "thumbnail": "/captures/1/screenshot.jpg?small=1",
        "API: look-up": link("/api/lookup", url=early),
        "API: 100 sites": "/api/sites?result=gambling",
        "metrics": "/metrics",
    }


@contextmanager
def serving(database_url: str) -> Iterator[str]:
    command = [sys.executable, "-m", "sitesift", "serve", "--port=0", "--no-workers"]
    environment = environment_with(database_url=database_url)
    process = subprocess.Popen(command, stderr=subprocess.PIPE, env=environment, start_new_session=True)
    try:
        assert process.stderr
        greeting = process.stderr.readline().decode()
        address = re.search(r"http://[\d.:]+", greeting)
        yield address[0] if address else sys.exit(greeting)
    finally:
        kill(process)


def timed(url: str) -> tuple[float, str]:
    started = time.perf_counter()
    answer = urllib3.request("GET", url, timeout=60)
    if answer.status != 200:
        sys.exit(f"{url} gave status {answer.status}")
    return 1000 * (time.perf_counter() - started), answer.data.decode(errors="replace")


def finished(address: str, page: str) -> tuple[list[float], int]:
    """Goes on with a search that ran out of time, as a browser does. Gives the times and the sites shown."""
    times, found = [], page.count("data-row")
    while found < PAGE_SIZE and (onward := re.search(r'href="([^"]+)"[^>]* data-unfinished', page)):
        milliseconds, page = timed(address + html.unescape(onward[1]))
        times.append(milliseconds)
        found += page.count("data-row")
    return times, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=("sqlite", "postgresql"), default="sqlite")
    parser.add_argument("--sites", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="Keep the database for another run.")
    given = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped too.
    with (
        tempfile.TemporaryDirectory(prefix="sitesift-") as scratch,
        filled(given.keep or Path(scratch), given.database, given.sites) as database_url,
        serving(database_url) as address,
    ):
        print(f"{'ms':42}{'first':>7}{'median':>7}{'most':>7}{'sites':>7}")
        slow = []
        for name, path in pages(given.sites).items():
            times, texts = zip(*(timed(address + path) for _ in range(REPEATS)), strict=True)
            print(f"{name:42}{times[0]:7.0f}{median(times):7.0f}{max(times):7.0f}", end="")
            more, found = finished(address, texts[-1])
            note = (
                f"  after {len(more)} more requests, {sum(more) / 1000:.1f} s, most {max(more):.0f}"
                if more
                else ""
            )
            print(f"{found or '':>7}{note}", flush=True)
            slow += [name] * (max(*times, *more) > LIMIT_MS)
    if slow:
        sys.exit(f"Over {LIMIT_MS} ms: {'; '.join(slow)}")


if __name__ == "__main__":
    main()
