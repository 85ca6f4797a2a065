"""Captures for timing: a real page's document, with a screenshot composed of real pictures and text."""

import io
import textwrap
from dataclasses import replace
from random import Random

from PIL import Image, ImageDraw, ImageFont

from benchmarks.corpus import Corpus
from sitesift.records import Box, Capture, Picture, State

SCREEN = 1280, 800
# Four cells take a picture, and the last two take text.
CELLS = (
    Box(10, 10, 900, 240),
    Box(930, 10, 340, 380),
    Box(10, 270, 440, 260),
    Box(470, 270, 440, 260),
    Box(10, 550, 900, 240),
    Box(930, 410, 340, 380),
)
PICTURES = 4
LINE_SPACING, LETTER_WIDTH = 24, 8


def illustrate(corpus: Corpus, count: int, seed: int) -> list[Capture]:
    """Each picture gets a size of its own, so that none repeats. Only bad pages show gambling banners."""
    random, font = Random(seed), ImageFont.load_default(16)
    rows = [row for row in corpus.pages if row["url"] in corpus.documents]
    texts = [row["text"] for row in corpus.texts if row["lang"] == "en" and len(row["text"]) > 1000]
    captures = []
    for row in random.choices(rows, k=count):
        suitable = [
            one for one in corpus.pictures if (one["label"] == "gambling") == (row["label"] != "normal")
        ]
        screen, pictures = Image.new("RGB", SCREEN, "white"), []
        for cell, chosen in zip(CELLS, random.sample(suitable, PICTURES), strict=False):
            picture = Image.open(chosen["path"]).convert("RGB")
            scale = min(cell.width / picture.width, cell.height / picture.height) * random.uniform(0.7, 1)
            box = Box(cell.x, cell.y, round(picture.width * scale), round(picture.height * scale))
            screen.paste(picture.resize((box.width, box.height), reducing_gap=2), box[:2])
            pictures.append(Picture(box))
        for cell in CELLS[PICTURES:]:
            lines = textwrap.wrap(random.choice(texts)[:1500], cell.width // LETTER_WIDTH)
            for top, line in zip(range(cell.y, cell.y + cell.height, LINE_SPACING), lines, strict=False):
                ImageDraw.Draw(screen).text((cell.x, top), line, "black", font)
        jpeg = io.BytesIO()
        screen.save(jpeg, "JPEG", quality=80)
        document = replace(corpus.documents[row["url"]], pictures=tuple(pictures), font_samples=())
        captures.append(Capture(row["url"], State.OK, document=document, screenshot=jpeg.getvalue()))
    return captures
