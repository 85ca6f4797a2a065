"""The analysis stage: turns stored captures into verdicts, a batch at a time."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from sitesift.db.captures import load_capture
from sitesift.db.engine import open_database
from sitesift.db.leases import MAX_CRASHES, give_back
from sitesift.db.tallies import Stage
from sitesift.db.transactions import transact
from sitesift.db.verdicts import finish, register_model
from sitesift.errors import SitesiftError
from sitesift.records import Capture, Job, State, Verdict
from sitesift.settings import Settings
from sitesift.workers.shift import Shift

if TYPE_CHECKING:
    from sitesift.models.analyser import Analyser

logger = logging.getLogger(__name__)

BATCH = {"cpu": 4, "cuda": 32}
POLL_SECONDS = 0.05


def load_analyser(shift: Shift, settings: Settings, threads: int) -> "Analyser":
    from sitesift.models.analyser import Analyser  # Takes seconds, so only in the process that needs it.

    analyser = Analyser.load(settings, threads)
    shift.note = f"on {analyser.device}"
    transact(shift.engine, lambda connection: register_model(connection, analyser.version, analyser.recipe))
    return analyser


def analyse_batch(shift: Shift, analyser: "Analyser") -> int:
    """Returns the number of jobs that it took."""
    jobs = shift.claim(Stage.ANALYSE, BATCH[analyser.device])
    pages: dict[Job, Capture] = {}
    for job in jobs:
        if job.crashes >= MAX_CRASHES:
            reason = f"set aside: analysis failed {job.crashes} times on this page"
            _store(shift, [(job, Verdict(State.CRASHED, (reason,)))])
        elif capture := _load(shift, job):
            pages[job] = capture
        else:
            shift.settle([job], lambda _: None)
    if pages:
        _judge(shift, analyser, pages)
    return len(jobs)


def _load(shift: Shift, job: Job) -> Capture | None:
    return transact(shift.engine, lambda connection: load_capture(connection, job))


def _judge(shift: Shift, analyser: "Analyser", pages: dict[Job, Capture]) -> None:
    try:
        verdicts = analyser.judge(list(pages.values()))
    except SitesiftError:  # A missing part is not the fault of a page.
        raise
    except Exception:  # One bad page must not cost the others their results.
        if len(pages) > 1:
            for job, capture in pages.items():
                _judge(shift, analyser, {job: capture})
        else:
            (job,) = pages
            logger.exception("the analysis of %s failed", job.url[:200])
            shift.settle([job], lambda connection: give_back(connection, job, 0, crashed=True))
    else:
        _store(shift, list(zip(pages, verdicts, strict=True)))


def _store(shift: Shift, results: list[tuple[Job, Verdict]]) -> None:
    shift.settle([job for job, _ in results], lambda connection: finish(connection, results))


def run_analyser(stopping: Callable[[], bool], settings: Settings, run: str | None, threads: int) -> None:
    with Shift(open_database(settings), "analyse", run) as shift:
        analyser = load_analyser(shift, settings, threads)
        while not stopping():
            if not analyse_batch(shift, analyser):
                time.sleep(POLL_SECONDS)
