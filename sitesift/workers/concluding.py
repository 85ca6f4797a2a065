"""The end of a training of any task: the model and its record are stored, and a winner is promoted."""

from dataclasses import asdict
from typing import NamedTuple

from sqlalchemy import Connection

from sitesift.db import shelf
from sitesift.db.trainings import end_training
from sitesift.db.transactions import lock
from sitesift.models import gate
from sitesift.models.modelfile import version_of
from sitesift.models.recipes.base import Trained
from sitesift.records import Decision
from sitesift.workers.versions import Versions, shelve


class Report(NamedTuple):
    version: str
    ruling: gate.Ruling
    pages: int


def conclude(
    connection: Connection,
    versions: Versions,
    training: int,
    rival: str,
    trained: Trained,
    content: bytes,
    ruling: gate.Ruling,
) -> gate.Ruling:
    """`rival` is the version that it was tested against. With no `content`, its file is not kept."""
    lock(connection, "models")
    version, starter = version_of(trained.model), versions.starter
    # The new version is active already if this transaction is being repeated.
    overtaken = (shelf.promoted(connection, versions.task) or starter) not in (rival, version)
    if overtaken and ruling.decision is Decision.PROMOTED:
        reason = f"the active model changed during the training; it was {ruling.reason}"
        ruling = gate.Ruling(Decision.UNDECIDED, reason, ruling.figures)
    shelve(connection, version, trained.model, content)
    rounds = [asdict(each) for each in trained.rounds]
    end_training(
        connection, training, trained.pseudo_labels, version=version, rounds=rounds, **ruling._asdict()
    )
    if ruling.decision is Decision.PROMOTED:
        shelf.promote(connection, version, starter, versions.task)
    return ruling
