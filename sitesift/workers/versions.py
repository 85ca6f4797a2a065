"""Model files in and out of the database, and the analyser that follows the active one."""

from collections.abc import Sequence
from functools import partial
from itertools import count, takewhile
from typing import TYPE_CHECKING

from sqlalchemy import Engine

from sitesift.db import shelf
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.models.modelfile import STARTER_RECIPE, from_bytes, read_model, version_of
from sitesift.models.origin import story_of
from sitesift.models.recipes import recipe_named
from sitesift.models.recipes.base import ModelFile
from sitesift.records import Capture, Verdict
from sitesift.settings import Settings

if TYPE_CHECKING:
    from sitesift.models.analyser import Analyser, Pretrained


def listing_of(model: ModelFile) -> shelf.Listing:
    whole_screen = recipe_named(model.recipe).reads_whole_screen
    return shelf.Listing(version_of(model), model.recipe, story_of(model).parent, whole_screen)


class Versions:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.starter = version_of(read_model())
        """That of the installed release. Its file is never stored, so an upgrade brings the new one."""
        transact(engine, partial(shelf.register_starter, starter=shelf.Listing(self.starter, STARTER_RECIPE)))

    def active(self) -> str:
        return transact(self.engine, shelf.promoted) or self.starter

    def named(self, name: str) -> str:
        """The version that a user means."""
        if name in (STARTER_RECIPE, "active"):
            return self.active() if name == "active" else self.starter
        if name not in [row.version for row in transact(self.engine, shelf.listed_models)]:
            raise SitesiftError(f"there is no model {name!r}: `sitesift models list` shows the versions")
        return name

    def require_file(self, version: str) -> None:
        if version != self.starter and not transact(self.engine, partial(shelf.has_file, version=version)):
            raise SitesiftError(f"{version} is in the history, but its file is not kept in the database")

    def load(self, version: str) -> ModelFile:
        if version == self.starter:
            return read_model()
        self.require_file(version)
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


class ActiveAnalyser:
    """Changes its model when another is promoted. The setting `model` holds it to one file."""

    def __init__(self, engine: Engine, settings: Settings, pretrained: "Pretrained") -> None:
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

    def _load(self) -> "Analyser":
        from sitesift.models.analyser import Analyser

        model = self._versions.in_use(self._settings)
        analyser = Analyser(model, self._pretrained, full_ocr=self._settings.full_ocr)
        transact(self._versions.engine, partial(shelf.register_model, listing=listing_of(model)))
        return analyser
