"""Model files in and out of the database."""

from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine

from sitesift.db import refresh, shelf
from sitesift.db.transactions import transact
from sitesift.errors import SitesiftError
from sitesift.models.analyser import Analyser
from sitesift.models.modelfile import (
    STARTER_RECIPE,
    from_bytes,
    read_model,
    read_starter,
    to_bytes,
    version_of,
)
from sitesift.models.origin import STORY, Story, story_of
from sitesift.models.pretrained import Pretrained
from sitesift.models.recipes import recipe_named
from sitesift.models.recipes.base import ModelFile
from sitesift.models.tasks.trial import prove
from sitesift.records import PAGE
from sitesift.settings import Settings, cores


def shelve(connection: Connection, version: str, model: ModelFile, content: bytes = b"") -> None:
    """Without `content` it is only named in the history."""
    whole_screen = model.task == PAGE and recipe_named(model.recipe).reads_whole_screen
    about = {"task": model.task, "parent": story_of(model).parent, "reads_whole_screen": whole_screen}
    shelf.register_model(connection, version, model.recipe, **about)
    if content:
        shelf.store_file(connection, version, content)


class Versions:
    """Those of one task."""

    def __init__(self, engine: Engine, task: str = PAGE) -> None:
        self.engine, self.task = engine, task
        self.starter = version_of(read_starter(task))
        """That of the installed release. Its file is never stored, so an upgrade brings the new one."""
        transact(
            engine, partial(shelf.register_starter, version=self.starter, recipe=STARTER_RECIPE, task=task)
        )

    def active(self) -> str:
        return transact(self.engine, partial(shelf.promoted, task=self.task)) or self.starter

    def history(self) -> list[dict[str, Any]]:
        return [row._asdict() for row in transact(self.engine, shelf.listed_models)]

    def holding(self, name: str) -> Versions:
        """Those of the task that a version is for."""
        task = next((row["task"] for row in self.history() if row["version"] == name), self.task)
        return self if task == self.task else Versions(self.engine, task)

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
            return read_starter(self.task)
        self._require_file(version)
        return stored_model(self.engine, version)

    def in_use(self, settings: Settings) -> ModelFile:
        return (
            read_model(settings.model) if settings.model and self.task == PAGE else self.load(self.active())
        )

    def base_for(self, recipe: str) -> ModelFile | None:
        """Only the default recipe builds on a model: the latest of its kind that was active."""
        if recipe != "default":
            return None
        latest = transact(self.engine, partial(shelf.last_promoted, recipes=(recipe, STARTER_RECIPE)))
        return self.load(latest or self.starter)

    def take_in(self, path: Path, settings: Settings) -> str:
        model = read_model(path)
        version = version_of(model)
        if model.task == PAGE:
            Analyser(model, Pretrained.load(settings, cores())).prove()
        else:
            prove(model, Pretrained(settings, cores()))
        transact(self.engine, partial(shelve, version=version, model=model, content=to_bytes(model)))
        return version

    def promote(self, version: str) -> None:
        self._require_file(version)
        transact(self.engine, partial(shelf.promote, version=version, starter=self.starter, task=self.task))
        self.queue_refresh()

    def roll_back(self) -> None:
        transact(self.engine, partial(shelf.roll_back, starter=self.starter, task=self.task))
        self.queue_refresh()

    def queue_refresh(self) -> None:
        if self.task == PAGE:
            refresh.queue_refresh(self.engine, self.starter)

    def _has_file(self, version: str) -> bool:
        return version == self.starter or transact(self.engine, partial(shelf.has_file, version=version))

    def _require_file(self, version: str) -> None:
        if not self._has_file(version):
            raise SitesiftError(f"{version} is in the history, but its file is not kept in the database")


def stored_model(engine: Engine, version: str) -> ModelFile:
    parts = (transact(engine, partial(shelf.read_part, version=version, number=n)) for n in count())
    return from_bytes(b"".join(takewhile(bool, parts)), version)
