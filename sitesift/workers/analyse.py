"""The analysis stage: turns stored captures into verdicts, a batch at a time."""

import logging
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from sitesift.db.captures import load_visits
from sitesift.db.engine import engine_for
from sitesift.db.leases import MAX_CRASHES, give_back
from sitesift.db.tallies import Stage
from sitesift.db.transactions import transact
from sitesift.db.verdicts import finish
from sitesift.errors import SitesiftError
from sitesift.logs import log_event
from sitesift.records import Job, State, Verdict
from sitesift.settings import Settings
from sitesift.workers.cloaking import Visits, judge_visits
from sitesift.workers.duty import serve
from sitesift.workers.shift import Shift

if TYPE_CHECKING:
    from sitesift.workers.active import ActiveAnalyser

logger = logging.getLogger(__name__)

BATCH = {"cpu": 4, "cuda": 32}
# Beyond this the fault is the worker's, such as a GPU that is out of memory, and not the pages'.
MAX_FAILED_IN_A_ROW = 8


def load_analyser(shift: Shift, settings: Settings, threads: int) -> ActiveAnalyser:
    from sitesift.models.pretrained import Pretrained
    from sitesift.workers.active import ActiveAnalyser

    analyser = ActiveAnalyser(shift.engine, settings, Pretrained.load(settings, threads))
    shift.note = f"on {analyser.device}"
    return analyser


class Analysis:
    def __init__(self, shift: Shift, analyser: ActiveAnalyser) -> None:
        self._shift, self._analyser = shift, analyser
        self._failed_in_a_row: set[int] = set()

    def do_batch(self) -> int:
        """Returns the number of jobs that it took."""
        jobs = self._shift.claim(Stage.ANALYSE, BATCH[self._analyser.device])
        pages: dict[Job, Visits] = {}
        for job in jobs:
            if job.crashes >= MAX_CRASHES:
                reason = f"set aside: analysis failed {job.crashes} times on this page"
                self._store([(job, Verdict(State.CRASHED, (reason,)))])
            elif visits := transact(self._shift.engine, partial(load_visits, job=job)):
                pages[job] = visits
            else:
                self._shift.settle([job], lambda _: None)
        if pages:
            self._judge(pages)
        return len(jobs)

    def _judge(self, pages: dict[Job, Visits]) -> None:
        try:
            verdicts = judge_visits(self._analyser, [(job.url, each) for job, each in pages.items()])
        except SitesiftError:  # A missing part is not the fault of a page.
            raise
        except Exception as error:  # One bad page must not cost the others their results.
            if len(pages) > 1:
                for job, visits in pages.items():
                    self._judge({job: visits})
            else:
                self._blame(next(iter(pages)), error)
        else:
            self._failed_in_a_row.clear()
            self._store(list(zip(pages, verdicts, strict=True)))

    def _blame(self, job: Job, error: Exception) -> None:
        logger.exception("the analysis of %s failed", job.url[:200])
        self._shift.settle([job], lambda connection: give_back(connection, job, 0, crashed=True))
        self._failed_in_a_row.add(job.id)
        if len(self._failed_in_a_row) >= MAX_FAILED_IN_A_ROW:
            raise SitesiftError(f"analysis fails on every page, so they stay queued: {error!r}")

    def _store(self, results: list[tuple[Job, Verdict]]) -> None:
        self._shift.settle([job for job, _ in results], lambda connection: finish(connection, results))
        for job, verdict in results:
            log_event("judged", url=job.url, state=verdict.state, label=verdict.label, model=verdict.model)


def run_analyser(stopping: Callable[[], bool], settings: Settings, run: str | None, threads: int) -> None:
    with Shift(engine_for(settings), "analyse", run) as shift:
        analysis = Analysis(shift, load_analyser(shift, settings, threads))
        serve("analyse", analysis.do_batch, stopping, settings)
