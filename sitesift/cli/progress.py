"""A progress bar on a terminal, and a line now and then anywhere else."""

import time
from collections.abc import Generator
from contextlib import closing
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, ProgressColumn, Task, TextColumn
from rich.text import Text

from sitesift.cli.output import say
from sitesift.logs import can_redraw

SECONDS_BETWEEN_LINES = 10


class _PaceColumn(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(_pace(task), no_wrap=True)


def show_progress(verb: str, total: int, countdown: Generator[int, None, None]) -> None:
    """`countdown` does the work, and yields how much is left."""
    columns = (TextColumn(verb), BarColumn(24), MofNCompleteColumn(), _PaceColumn())
    bar = Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        refresh_per_second=4,
        disable=not can_redraw(),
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
                say(f"{verb}: {total - left:,} of {total:,}, {_pace(bar.tasks[0])}")


def _pace(task: Task) -> str:
    if not task.speed or task.time_remaining is None:
        return f"{timedelta(seconds=int(task.elapsed or 0))} so far"
    return f"{task.speed:.1f} pages/s, {timedelta(seconds=task.time_remaining)} left"
