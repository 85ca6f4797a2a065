"""Rebuilds the glimpse: a regression from half of the image encoder at 56 px to the starter's glance.

It learns from the `train` split alone, and prints how it does by grouped cross-validation.
"""

import io
from collections.abc import Iterator
from random import Random

import numpy as np
from PIL import Image
from safetensors.numpy import save
from sklearn.linear_model import Ridge

from benchmarks.corpus import argument_parser, read_rows
from sitesift.models.arrays import arrays_of
from sitesift.models.encoders import GLANCE_SIDE, GLIMPSE_SIDE, ImageEncoder
from sitesift.models.heads import Floats, Linear
from sitesift.models.model import Model
from sitesift.models.modelfile import read_model
from sitesift.models.training.fitting import fold_of, out_of_fold
from sitesift.models.views.image import GLIMPSE, HARMLESS_GLIMPSE, describe
from sitesift.settings import cores

PENALTY = 800
# Banners are the fewest and matter most. Spam only adds variety.
CUTS = {"gambling": 4, "normal": 2, "ham": 1, "spam": 0}


def as_on_pages(picture: Image.Image, cuts: int, dice: Random) -> Iterator[Image.Image]:
    """The whole and then parts of it, each at some size, and compressed as a screenshot is."""
    for least in (1, *[0.5] * cuts):
        width, height = (side * dice.uniform(least, 1) for side in picture.size)
        left, top = dice.uniform(0, picture.width - width), dice.uniform(0, picture.height - height)
        part = picture.crop((left, top, left + width, top + height))
        part.thumbnail((900, dice.randint(105, 300)))
        part.save(jpeg := io.BytesIO(), "JPEG", quality=80)
        yield Image.open(jpeg)


def fit(rows: Floats, glances: Floats) -> Linear:
    spreads = rows.std(axis=0) + 1e-3
    ridge = Ridge(PENALTY).fit(rows / spreads, glances)
    return Linear(
        (ridge.coef_ / spreads).astype(np.float32)[:, None], np.full(1, ridge.intercept_, np.float32)
    )


def main() -> None:
    data, dice = argument_parser(__doc__).parse_args().data, Random(0)
    encoder, glance = ImageEncoder("cpu", cores()), Model.from_arrays(read_model().arrays).glance
    parts = []
    for name in ("banners", "screenshots", "spam"):
        for row in (row for row in read_rows(data, name) if row["split"] == "train"):
            picture = Image.open(data / name / row["file"]).convert("RGB")
            shown = list(as_on_pages(picture, CUTS.get(row["label"], 0), dice))
            glimpses, looks = (describe(shown, encoder, side) for side in (GLIMPSE_SIDE, GLANCE_SIDE))
            its_folds = [fold_of(row["group"])] * len(shown)
            parts.append((glimpses, glance(looks)[:, 0], its_folds, [row["label"]] * len(shown)))
    rows, glances, folds, labels = map(np.concatenate, zip(*parts, strict=True))
    estimates = out_of_fold(folds, lambda train, held: fit(rows[train], glances[train])(rows[held])[:, 0])
    for label in CUTS:
        passed = estimates[labels == label] <= HARMLESS_GLIMPSE
        print(f"{label}: {passed.sum()} of {len(passed)} pass as harmless")
    GLIMPSE.write_bytes(save(arrays_of(fit(rows, glances))))


if __name__ == "__main__":
    main()
