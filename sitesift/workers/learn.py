"""The learn role: trains with rounds of pseudo-labelling whenever enough new pages have arrived."""

import gc
import logging
import sys
from collections.abc import Callable

from sqlalchemy import Connection

from sitesift.db.engine import engine_for
from sitesift.db.refresh import refresh_is_due
from sitesift.db.trainings import TrainerAtWork, has_labels, has_new_pages, sole_trainer
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.settings import LEARN_AFTER, Settings
from sitesift.workers.duty import serve
from sitesift.workers.shift import Shift

logger = logging.getLogger(__name__)

MIN_LABELS = 20
ROUNDS = 3
POLL_SECONDS = 5
IDLE = "waiting for new pages"


def learning_is_due(connection: Connection, new_pages: int = LEARN_AFTER) -> bool:
    return refresh_is_due(connection) or _has_enough(connection, new_pages)


def _has_enough(connection: Connection, new_pages: int) -> bool:
    return has_labels(connection, MIN_LABELS) and has_new_pages(connection, new_pages)


class Learning:
    def __init__(self, shift: Shift, settings: Settings) -> None:
        self._shift, self._settings, self._engine = shift, settings, shift.engine
        shift.note = IDLE

    def step(self) -> int:
        """Does one training if it is due, and returns the number of pages that it had."""
        if not transact(
            self._engine, lambda connection: learning_is_due(connection, self._settings.learn_after)
        ):
            return 0
        try:
            with sole_trainer(self._engine):
                return self._learn()
        except TrainerAtWork:
            return 0
        except SitesiftError as error:  # Such as too few labels of one kind. The node's other work goes on.
            logger.warning("no model was trained: %s", error)
            self._shift.note = f"{IDLE}; last time: {error}"
            return 0
        finally:
            _free_models()

    def _learn(self) -> int:
        from sitesift.models.modelfile import STARTER_RECIPE
        from sitesift.models.origin import story_of
        from sitesift.workers.training import Plan, Training
        from sitesift.workers.versions import Versions

        versions = Versions(self._engine)
        if transact(self._engine, refresh_is_due):
            versions.queue_refresh()
        # Another node may have just done it.
        if not transact(self._engine, lambda connection: _has_enough(connection, self._settings.learn_after)):
            return 0
        active = versions.load(versions.active())
        recipe = "default" if active.recipe == STARTER_RECIPE else active.recipe
        plan = Plan(recipe, ROUNDS, options=story_of(active).options, keep_unpromoted=False)
        report = Training(versions, self._settings, plan, self._show, logger.info).run()
        self._shift.note = f"{IDLE}; last time: {report.version} {report.ruling.decision}"
        logger.warning("%s %s: %s", report.version, report.ruling.decision, report.ruling.reason)
        return report.pages

    def _show(self, doing: str, done: int, total: int) -> None:
        self._shift.note = f"{doing}: {done:,} of {total:,}"


def _free_models() -> None:
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()


def run_learner(stopping: Callable[[], bool], settings: Settings) -> None:
    with Shift(engine_for(settings), "learn", None) as shift:
        serve("learn", Learning(shift, settings).step, stopping, settings, POLL_SECONDS)
