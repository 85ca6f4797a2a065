"""Model files in and out of the database, and the analyser that follows the active one."""

from collections.abc import Sequence
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Engine

from sitesift.db import refresh, shelf
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.models.modelfile import STARTER_RECIPE, from_bytes, read_model, to_bytes, version_of
from sitesift.models.origin import STORY, Story, story_of
from sitesift.models.recipes import recipe_named
from sitesift.models.recipes.base import ModelFile
from sitesift.records import Capture, Verdict
from sitesift.settings import Settings, cores

if TYPE_CHECKING:
    from sitesift.models.analyser import Analyser
    from sitesift.models.pretrained import Pretrained


def shelve(connection: Connection, version: str, model: ModelFile, content: bytes = b"") -> None:
    """Without `content` it is only named in the history."""
    whole_screen, parent = recipe_named(model.recipe).reads_whole_screen, story_of(model).parent
    shelf.register_model(connection, version, model.recipe, parent=parent, reads_whole_screen=whole_screen)
    if content:
        shelf.store_file(connection, version, content)


class Versions:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.starter = version_of(read_model())
        """That of the installed release. Its file is never stored, so an upgrade brings the new one."""
        transact(engine, partial(shelf.register_starter, version=self.starter, recipe=STARTER_RECIPE))

    def active(self) -> str:
        return transact(self.engine, shelf.promoted) or self.starter

    def history(self) -> list[dict[str, Any]]:
        return [row._asdict() for row in transact(self.engine, shelf.listed_models)]

    def describe(self, name: str) -> dict[str, Any]:
        """Its row in the history, and what its file says if that is kept."""
        version = self.named(name)
        (row,) = (row for row in self.history() if row["version"] == version)
        story = story_of(self.load(version)) if self._has_file(version) else Story()
        told = STORY.dump_python(story, mode="json")
        return row | {name: told[name] if story.labels else row.get(name) for name in told}

    def named(self, name: str) -> str:
        """The version that a user means."""
        if name in (STARTER_RECIPE, "active"):
            return self.active() if name == "active" else self.starter
        if name not in [row["version"] for row in self.history()]:
            raise SitesiftError(f"there is no model {name!r}: `sitesift models list` shows the versions")
        return name

    def load(self, version: str) -> ModelFile:
        if version == self.starter:
            return read_model()
        self._require_file(version)
        parts = (transact(self.engine, partial(shelf.read_part, version=version, number=n)) for n in count())
        return from_bytes(b"".join(takewhile(bool, parts)), version)

    def in_use(self, settings: Settings) -> ModelFile:
        return read_model(settings.model) if settings.model else self.load(self.active())

    def base_for(self, recipe: str) -> ModelFile | None:
        """Only the default recipe builds on a model: the latest of its kind that was active."""
        if recipe != "default":
            return None
        latest = transact(self.engine, partial(shelf.last_promoted, recipes=(recipe, STARTER_RECIPE)))
        return self.load(latest or self.starter)

    def take_in(self, path: Path, settings: Settings) -> str:
        model = read_model(path)
        from sitesift.models.analyser import Analyser
        from sitesift.models.pretrained import Pretrained

        analyser = Analyser(model, Pretrained.load(settings, cores()))
        analyser.prove()
        transact(self.engine, partial(shelve, version=analyser.version, model=model, content=to_bytes(model)))
        return analyser.version

    def promote(self, version: str) -> None:
        self._require_file(version)
        transact(self.engine, partial(shelf.promote, version=version, starter=self.starter))
        self.queue_refresh()

    def roll_back(self) -> None:
        transact(self.engine, partial(shelf.roll_back, starter=self.starter))
        self.queue_refresh()

    def queue_refresh(self) -> None:
        refresh.queue_refresh(self.engine, self.starter)

    def _has_file(self, version: str) -> bool:
        return version == self.starter or transact(self.engine, partial(shelf.has_file, version=version))

    def _require_file(self, version: str) -> None:
        if not self._has_file(version):
            raise SitesiftError(f"{version} is in the history, but its file is not kept in the database")


class ActiveAnalyser:
    """Changes its model when another is promoted. The setting `model` holds it to one file."""

    def __init__(self, engine: Engine, settings: Settings, pretrained: Pretrained) -> None:
        self.device = pretrained.device
        self._versions, self._settings, self._pretrained = Versions(engine), settings, pretrained
        self._analyser = self._load()

    def judge(self, captures: Sequence[Capture]) -> list[Verdict]:
        while True:
            if self._is_outdated():
                self._analyser = self._load()
            verdicts = self._analyser.judge(captures)
            # The refresh after a promotion passes over pages that a worker has in hand.
            if not self._is_outdated():
                return verdicts

    def _is_outdated(self) -> bool:
        return not self._settings.model and self._analyser.version != self._versions.active()

    def _load(self) -> Analyser:
        from sitesift.models.analyser import Analyser

        model = self._versions.in_use(self._settings)
        analyser = Analyser(model, self._pretrained, full_ocr=self._settings.full_ocr)
        transact(self._versions.engine, partial(shelve, version=analyser.version, model=model))
        return analyser
