"""Requests to a console on loopback, and options of the commands."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import urllib3
from click.testing import CliRunner

from benchmarks.limits.trial import Trial
from sitesift.cli import main
from sitesift.cli.purge import MAX_SITES
from sitesift.db.engine import open_database
from sitesift.records import MAX_DEPTH
from sitesift.settings import load_settings
from sitesift.web import complaints, shapes, submissions
from sitesift.web.app import create_app, running
from sitesift.web.listener import address_of, listen


def _posted(route: str, path: Path) -> str | None:
    """The costs include the console's start, and the sending."""
    settings = load_settings()
    with (
        listen("127.0.0.1", 0, None) as listener,
        running(create_app(open_database(settings), settings, ()), listener),
    ):
        answer = urllib3.request(
            "POST",
            f"{address_of(listener)}api/{route}",
            body=path.read_bytes(),
            headers={"Content-Type": "application/json"},
            timeout=None,
            retries=False,
        )
    assert answer.status < 500, answer.data
    return None if answer.status == 200 else f"{answer.status} {answer.data.decode()}"


def _request(name: str, size: int, route: str, body: Callable[[int], object], costly: str = "") -> Trial:
    return Trial(name, size, lambda n: json.dumps(body(n)).encode(), partial(_posted, route), costly=costly)


def _names(count: int) -> list[str]:
    return [f"s{number}.example" for number in range(count)]


def _as_command(path: Path) -> str | None:
    result = CliRunner().invoke(main, path.read_text().split(), catch_exceptions=False)
    return result.stderr.splitlines()[-1] if result.exit_code else None


TRIALS = (
    Trial("a request's body", submissions.MAX_BYTES, b'{"urls": []}'.ljust, partial(_posted, "queue")),
    _request(
        "a request's URLs",
        submissions.MAX_LINES,
        "queue",
        lambda n: {"urls": _names(n)},
        costly="web.submissions.MAX_LINES",
    ),
    _request(
        "a request's labels",
        shapes.MAX_LABELS,
        "labels",
        lambda n: [{"url": name, "label": "normal"} for name in _names(n)],
    ),
    _request(
        "a request's complaints", complaints.MAX_TEXTS, "classify/complaint", lambda n: {"texts": ["a"] * n}
    ),
    _request("a complaint", complaints.MAX_LENGTH, "classify/complaint", lambda n: {"texts": ["a" * n]}),
    Trial("request: nesting", 1 << 20, lambda n: b"[" * n, partial(_posted, "queue"), is_limit=False),
    Trial("--discover", MAX_DEPTH, lambda n: b"queue a.example --discover %d" % n, _as_command),
    Trial(
        "purge --site",
        MAX_SITES,
        lambda n: " --site ".join(["purge --older-than 1d", *_names(n)]).encode(),
        _as_command,
    ),
)
