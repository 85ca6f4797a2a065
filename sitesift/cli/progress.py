"""A progress bar on a terminal, and a line now and then anywhere else."""

import sys
import time
from collections.abc import Generator
from contextlib import closing
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, Task, TextColumn, TimeRemainingColumn
from rich.text import Text

from sitesift.cli.output import say

SECONDS_BETWEEN_LINES = 10


class _RateColumn(TextColumn):
    def render(self, task: Task) -> Text:
        return Text(f"{task.speed:.1f} pages/s" if task.speed else "")


def show_progress(verb: str, total: int, countdown: Generator[int, None, None]) -> None:
    """`countdown` does the work, and yields how much is left."""
    columns = (TextColumn(verb), BarColumn(), MofNCompleteColumn(), _RateColumn(""), TimeRemainingColumn())
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    said_at = time.monotonic()
    with closing(countdown), bar:
        task = None
        for left in countdown:
            if task is None:
                task = bar.add_task(verb, total=total, completed=total - left)
            bar.update(task, completed=total - left)
            if bar.disable and time.monotonic() - said_at >= SECONDS_BETWEEN_LINES:
                said_at = time.monotonic()
                say(f"{verb}: {_describe(bar.tasks[0])}")


def _describe(task: Task) -> str:
    done = f"{task.completed:,.0f} of {task.total:,.0f}"
    if not task.speed or task.time_remaining is None:
        return done
    return f"{done}, {task.speed:.1f} pages/s, {timedelta(seconds=task.time_remaining)} left"
