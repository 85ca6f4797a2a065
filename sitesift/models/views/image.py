"""The image view: how much each picture looks like a gambling advertisement, whatever it says."""

from collections.abc import Sequence

from cachetools import LRUCache

from sitesift.models.encoders import ImageEncoder
from sitesift.models.heads import Linear
from sitesift.models.pictures import Crop

# Icons, buttons and strips are too small for their look to mean anything.
MIN_AREA, MIN_SIDE = 10_000, 50


class ImageView:
    def __init__(self, encoder: ImageEncoder, head: Linear) -> None:
        self._encoder, self._head = encoder, head
        self._seen: LRUCache[bytes, float] = LRUCache(20_000)  # Banners repeat across mirrors.

    def look(self, crops: Sequence[Crop]) -> list[float | None]:
        """A logit for each picture; None for one that is too small."""
        large = [crop for crop in crops if crop.area >= MIN_AREA and min(crop.image.size) >= MIN_SIDE]
        looks = {crop.digest: self._seen[crop.digest] for crop in large if crop.digest in self._seen}
        new = {crop.digest: crop.image for crop in large if crop.digest not in looks}
        looks |= zip(new, self._head(self._encoder.encode(list(new.values())))[:, 0].tolist(), strict=True)
        self._seen.update(looks)
        return [looks.get(crop.digest) for crop in crops]
