"""The analyser that follows the active models."""

from collections.abc import Sequence
from functools import cached_property, partial

from sqlalchemy import Connection, Engine

from sitesift.db import shelf
from sitesift.db.transactions import transact
from sitesift.models.analyser import Analyser
from sitesift.models.pretrained import Pretrained
from sitesift.models.tampering.pitches import PitchReader
from sitesift.models.tasks import IN_SCANS
from sitesift.models.vocabulary import Vocabulary
from sitesift.records import PAGE, Capture, Verdict
from sitesift.settings import Settings
from sitesift.workers.versions import Versions, shelve, stored_model


def equip(pretrained: Pretrained, engine: Engine) -> Pretrained:
    """Gives it the user's own headline and banner models, with which the workers judge."""
    promoted = transact(engine, partial(_promoted, tasks=IN_SCANS))
    pretrained.promote({task: stored_model(engine, version) for task, version in promoted.items()})
    return pretrained


def _promoted(connection: Connection, tasks: Sequence[str]) -> dict[str, str]:
    return {task: version for task in tasks if (version := shelf.promoted(connection, task))}


class ActiveAnalyser:
    """Changes its models when another is promoted. The setting `model` holds the page's to one file."""

    def __init__(self, engine: Engine, settings: Settings, pretrained: Pretrained) -> None:
        self.device = pretrained.device
        self._versions, self._settings, self._pretrained = Versions(engine), settings, pretrained
        self._load()

    def judge(self, captures: Sequence[Capture]) -> list[Verdict]:
        while True:
            if self._loaded != self._wanted():
                self._load()
            verdicts = self._analyser.judge(captures)
            # The refresh after a promotion passes over pages that a worker has in hand.
            if self._loaded == self._wanted():
                return verdicts

    @cached_property
    def pitches(self) -> PitchReader:
        """Only the comparison of visits needs it."""
        return PitchReader(self._pretrained.headlines, Vocabulary())

    def _wanted(self) -> dict[str, str]:
        tasks = IN_SCANS if self._settings.model else (PAGE, *IN_SCANS)
        return transact(self._versions.engine, partial(_promoted, tasks=tasks))

    def _load(self) -> None:
        engine, wanted = self._versions.engine, self._wanted()
        model = self._versions.in_use(self._settings)
        self._analyser = Analyser(model, equip(self._pretrained, engine), full_ocr=self._settings.full_ocr)
        transact(engine, partial(shelve, version=self._analyser.version, model=model))
        self._loaded = wanted
        vars(self).pop("pitches", None)
