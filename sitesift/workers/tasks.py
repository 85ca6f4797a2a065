"""The classifier of a task, with the model that is in use."""

from typing import Any

from sitesift.db.engine import is_yet_to_be_made, open_database
from sitesift.models.modelfile import read_starter
from sitesift.models.pretrained import Pretrained
from sitesift.models.tasks import task_named
from sitesift.models.tasks.base import Classifier
from sitesift.settings import Settings, cores
from sitesift.workers.versions import Versions


def classifier_for(
    task: str, settings: Settings, pretrained: Pretrained | None = None
) -> Classifier[Any, Any]:
    """Makes no database: where there is none, nothing has been promoted."""
    if is_yet_to_be_made(settings):
        model = read_starter(task)
    else:
        engine = open_database(settings)
        model = Versions(engine, task).in_use(settings)
        engine.dispose()
    return task_named(task).load(model, pretrained or Pretrained(settings, cores()))
