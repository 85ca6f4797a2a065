"""Refuses a task's model that can be read, and would then fail in use."""

from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from sitesift.models.modelfile import blamed_on, version_of
from sitesift.models.origin import story_of
from sitesift.models.pretrained import Pretrained
from sitesift.models.recipes.base import ModelFile
from sitesift.models.tasks import IMAGE_TASKS, task_named


def prove(model: ModelFile, pretrained: Pretrained) -> None:
    with blamed_on(version_of(model)), TemporaryDirectory() as folder:
        story_of(model)
        Image.radial_gradient("L").save(picture := Path(folder, "trial.png"))
        item = picture if model.task in IMAGE_TASKS else "Someone broke into my account"
        (answer,) = task_named(model.task).load(model, pretrained).classify([item])
        if not (answer.label and 0 <= (answer.confidence or -1) <= 1):
            raise ValueError(f"it gives the label {answer.label} with confidence {answer.confidence}")
