"""What is timed, in order. Those that change the database come last."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.console import pages
from benchmarks.filling import HACKED_EVERY, url_of
from sitesift.exports.formats import FORMATS


class Call(NamedTuple):
    method: str
    path: str
    options: dict[str, Any]
    """For urllib3."""


def commands(sites: int) -> dict[str, Sequence[str]]:
    url = url_of(sites)
    named = {
        "sql: one site": ["sql", f"SELECT * FROM labelled_sites WHERE url = '{url}'"],
        "sql: count by label": ["sql", "SELECT label, count(*) FROM labelled_sites GROUP BY 1"],
        "sql: every link": ["sql", "SELECT * FROM links", "--format=csv"],
        "export evidence": ["export", "evidence", url, "--output=evidence.zip"],
        "label set": ["label", "set", url, "normal"],
        "purge --site": ["purge", "--site", url],
    }
    order = (
        *(
            "--help",
            "doctor",
            "status",
            "db migrate",
            "models list",
            "models show",
            "models export starter m",
        ),
        *(f"classify {task} texts.txt" for task in ("text", "headline", "complaint")),
        *("sql: one site", "sql: count by label", "sql: every link"),
        *("scan done.txt", "scan done.txt --format jsonl"),
        *(f"export {name}" for name in (*FORMATS, "notices", "evidence")),
        *("db copy", "label set", "label import labels.csv", "label export"),
        *("allow add a.example", "allow list", "allow remove a.example"),
        *("retry --state dns_error", "queue new.txt", "classify complaint texts.txt --queue"),
        *("models refresh --no-wait", "purge --site", "purge --older-than 0"),
    )
    return {name: named.get(name, name.split()) for name in order}


def calls(sites: int, folder: Path) -> dict[str, Call]:
    """`folder` has the files."""

    def post(path: str, **options: Any) -> Call:
        return Call("POST", path, options)

    reading = pages(sites) | {
        "evidence": f"/sites/{sites}/evidence.zip",
        "HTML": "/captures/1/html.txt",
        "a blocklist, unchanged": "/exports/domains",
        "API: a site": "/api/sites/1",
        "API: status": "/api/status",
        "API: its page": "/api",
        "health": "/healthz",
    }
    if sites >= HACKED_EVERY:
        reading["notice"] = f"/sites/{HACKED_EVERY}/notice.txt"
    texts = (folder / "texts.txt").read_text("utf-8").splitlines()[:100]
    urls = [f"https://posted{number}.invalid/" for number in range(min(sites, 1000))]
    return {name: Call("GET", path, {}) for name, path in reading.items()} | {
        "label a site": post("/sites/1/label", fields={"label": "gambling"}),
        "allow a name": post("/allowed", fields={"name": "b.example"}),
        "check 1,000 pasted URLs": post("/add", fields={"text": "\n".join(urls), "dry_run": "1"}),
        "API: check 1,000 URLs": post("/api/queue", json={"urls": urls, "dry_run": True}),
        "API: 1,000 labels": post("/api/labels", json=[{"url": url, "label": "porn"} for url in urls]),
        "API: 100 complaints": post("/api/classify/complaint", json={"texts": texts}),
        "visit again": post(f"/sites/{sites + 1}/rescan"),  # Not one that `scan` is given.
    }
