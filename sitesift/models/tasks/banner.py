"""Is a picture a gambling advertisement? The starter is the one that scans use for a page's pictures."""

from typing import TYPE_CHECKING

from sitesift.models.arrays import Arrays
from sitesift.models.images.task import ImageTask
from sitesift.models.model import STARTER, Model
from sitesift.models.modelfile import read_model
from sitesift.records import Label

if TYPE_CHECKING:
    from sitesift.models.images.classifier import Starter
    from sitesift.models.pretrained import Pretrained


class BannerTask(ImageTask):
    starter = STARTER.with_name("banner.safetensors")
    """It holds no weights: they are in the page starter."""
    labels = (Label.NORMAL.value, Label.GAMBLING.value)

    def _starter_in(self, arrays: Arrays, pretrained: Pretrained) -> Starter:
        from sitesift.models.weighing import Weigher

        return Weigher(Model.from_arrays(read_model().arrays), pretrained).see


TASK = BannerTask()
