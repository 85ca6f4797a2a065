"""Is a picture spam: an unasked-for pitch, or a scam?"""

from typing import TYPE_CHECKING

from sitesift.models.arrays import Arrays
from sitesift.models.images.task import ImageTask
from sitesift.models.model import STARTER
from sitesift.models.modelfile import read_model

if TYPE_CHECKING:
    from sitesift.models.images.classifier import Starter
    from sitesift.models.pretrained import Pretrained


class SpamTask(ImageTask):
    starter = STARTER.with_name("spam.safetensors")
    labels = ("ham", "spam")

    def _starter_in(self, arrays: Arrays, pretrained: Pretrained) -> Starter:
        from sitesift.models.images.spam import SpamHeads, SpamViewer

        return SpamViewer(SpamHeads.from_arrays(arrays, read_model(self.starter).arrays), pretrained).see


TASK = SpamTask()
