"""The overview as text: printed once, appended, or redrawn in place."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields
from datetime import timedelta

import click

from sitesift.cli.output import print_rows, say, summary
from sitesift.db.overview import Overview
from sitesift.db.status import ListStatus, WorkerStatus

APPENDED_LISTS = 20
# The time, the cursor's line, and for each table a header, a count of what is left out, and a gap.
FRAME_LINES = 8
TOP_LEFT, WIPE_BELOW = "\x1b[H", "\x1b[J"


def print_overview(now: Overview) -> None:
    if not now.lists:
        say("Nothing has been queued yet.")
    _print_tables(now, now.lists, now.workers)
    if now.lists:
        click.echo("\n".join(_totals(now)))
    for warning in now.warnings:
        say(warning)


def watch_overviews(overviews: Iterable[Overview]) -> None:
    show = _redraw if sys.stdout.isatty() and os.environ.get("TERM") != "dumb" else _append
    for now in overviews:
        show(now)


def _append(now: Overview) -> None:
    click.echo(_time(now))
    _print_tables(now, now.busiest_lists(APPENDED_LISTS), now.silent_workers_first())
    click.echo("\n".join([*_totals(now), *now.warnings, ""]))


def _redraw(now: Overview) -> None:
    """The totals always fit; the tables share the lines that are left."""
    width, height = shutil.get_terminal_size()
    foot = [
        part
        for line in [*_totals(now), *now.warnings]
        for part in textwrap.wrap(line, width, subsequent_indent="  ")
    ]
    room = max(height - len(foot) - FRAME_LINES, 0)
    lists = now.busiest_lists(max(room // 2, room - len(now.workers)))
    sys.stdout.write(f"{TOP_LEFT}{WIPE_BELOW}{_time(now)}\n")
    _print_tables(now, lists, now.silent_workers_first()[: room - len(lists)])
    click.echo("\n".join(foot))


def _time(now: Overview) -> str:
    return f"sitesift at {now.at:%Y-%m-%d %H:%M:%S} UTC"


def _print_tables(now: Overview, lists: Sequence[ListStatus], workers: Sequence[WorkerStatus]) -> None:
    for name, kind, rows, total in (
        ("lists", ListStatus, [(*astuple(row)[:-1], summary(row.results)) for row in lists], len(now.lists)),
        ("workers", WorkerStatus, [astuple(row) for row in workers], len(now.workers)),
    ):
        print_rows("table", [field.name for field in fields(kind)], rows)
        if len(rows) < total:
            click.echo(f"({len(rows):,} of {total:,} {name})")
        if total:
            click.echo()


def _totals(now: Overview) -> list[str]:
    left = "" if now.seconds_left is None else f", {timedelta(seconds=now.seconds_left)} left"
    live = sum(worker.alive for worker in now.workers)
    return [
        f"queue     {now.to_capture:,} to capture, {now.to_analyse:,} to analyse, {now.done:,} done",
        f"rate      {now.pages_per_second:,.1f} pages/s{left}",
        f"workers   {live:,} alive, {len(now.workers) - live:,} silent",
        f"labels    {summary(now.labels)}",
        f"failures  {summary(now.failures) or 'none'}",
    ]
