"""Alters a picture as reposting does, so that a model learns what stays the same."""

import io
from random import Random

from PIL import Image, ImageEnhance

MAX_SIDE = 448


def altered(picture: Image.Image, dice: Random) -> Image.Image:
    """Tilted, cropped, recoloured and compressed. Never mirrored: lettering has a direction."""
    picture = picture.resize((min(picture.width, MAX_SIDE), min(picture.height, MAX_SIDE)))
    corner = picture.getpixel((0, 0))
    picture = picture.rotate(dice.uniform(-8, 8), Image.Resampling.BILINEAR, fillcolor=corner)
    left, top, right, bottom = (int(side * dice.uniform(0, 0.1)) for side in picture.size * 2)
    picture = picture.crop((left, top, picture.width - right, picture.height - bottom))
    for quality in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        picture = quality(picture).enhance(dice.uniform(0.8, 1.2))
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=dice.randint(50, 95))
    return Image.open(jpeg).convert("RGB")
