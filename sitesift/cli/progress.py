"""A progress bar on a terminal, and a line now and then anywhere else."""

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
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


def show_progress(verb: str, total: int, countdown: Generator[int]) -> None:
    """`countdown` does the work, and yields how much is left."""
    with closing(countdown), following("pages") as progress:
        for left in countdown:
            progress(verb, total - left, total)


@contextmanager
def following(unit: str = "") -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function that takes what is being done, how much of it is done, and how much there is."""
    bar = Progress(
        *(TextColumn("{task.description}", markup=False), BarColumn(24), MofNCompleteColumn(), _PaceColumn()),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        refresh_per_second=4,
        disable=not can_redraw(),
    )
    said_at = time.monotonic()

    def progress(doing: str, done: int, total: int) -> None:
        nonlocal said_at
        if bar.tasks and bar.tasks[0].description != doing:
            bar.remove_task(bar.task_ids[0])
        if not bar.tasks:
            bar.add_task(doing, total=total, completed=done, unit=unit)
        bar.update(bar.task_ids[0], total=total, completed=done)
        if bar.disable and time.monotonic() - said_at >= SECONDS_BETWEEN_LINES:
            said_at = time.monotonic()
            say(f"{doing}: {done:,} of {total:,}, {_pace(bar.tasks[0])}")

    with bar:
        yield progress


def _pace(task: Task) -> str:
    if not task.speed or task.time_remaining is None:
        return f"{timedelta(seconds=int(task.elapsed or 0))} so far"
    rate = f"{task.speed:.1f} {task.fields['unit']}/s, " if task.fields["unit"] else ""
    return f"{rate}{timedelta(seconds=task.time_remaining)} left"
