"""Draws model-written pitches and harmless texts in the same ways, so that only the words tell them apart."""

import csv
import io
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import regex
from PIL import Image, ImageDraw, ImageFont, ImageOps

from sitesift.models.images.augmenting import altered

TEXTS = Path(__file__).with_name("texts.tsv")
FONT_FILES = ("DejaVuS*.ttf", "NotoSans-*.ttf", "NotoSerif-*.ttf")
CJK_FONT_FILE = "NotoSansCJK-Regular.ttc"
ON_PHOTOGRAPHS = ("meme", "caption", "quote")
# Spam hides its lettering in a photograph to get past OCR. A caption is mostly made to be read.
CARELESS_SHARE = {True: 0.55, False: 0.25}
GOODS = regex.findall(
    r"\w+",
    "Apples Rice Coffee Tea Pizza Salad Water Soap Batteries Parking Labour Delivery Notebook Cheese Chicken"
    " Aspirin Shirt Taxi Rent Service Petrol Tickets Sandwich Juice Postage Cable Insurance Bananas",
)
SUMS = "Total", "Subtotal", "Tax", "VAT", "Cash", "Change", "Amount due", "Paid by card", "Balance", "Tip"
HEADINGS = "RECEIPT", "Invoice 1042", "Tax invoice", "SUPERMARKET", "Order summary", "Statement", "Your bill"
FOOTERS = "Thank you", "Please come again", "Customer copy", "Payment received", "12/03/2024 14:22"

type Colour = tuple[int, ...]


class Written(NamedTuple):
    spam: bool
    kind: str
    lines: list[str]


class Drawn(NamedTuple):
    image: Image.Image
    kind: str
    """paper, caption, or overlay for careless lettering, which is the only kind that OCR misreads."""


def written_texts() -> Iterator[Written]:
    with TEXTS.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            yield Written(row["label"] == "spam", row["kind"], row["text"].split("|"))


def receipts(count: int) -> Iterator[Written]:
    """Prices are no pitch, which a few written receipts are not enough to teach."""
    dice = Random(0)
    for _ in range(count):
        sign = dice.choice(("", "", "$", "£", "Rs "))
        names = *dice.sample(GOODS, dice.randint(2, 6)), *dice.sample(SUMS, 2)
        prices = [f"{name} {sign}{dice.lognormvariate(2, 1.2):.2f}" for name in names]
        yield Written(False, "receipt", [dice.choice(HEADINGS), *prices, dice.choice(FOOTERS)])


class Composer:
    def __init__(self, fonts: Path, seed: str) -> None:
        self._dice = Random(seed)
        self._latin = sorted(path for pattern in FONT_FILES for path in fonts.rglob(pattern))
        self._cjk = list(fonts.rglob(CJK_FONT_FILE))
        if not (self._latin and self._cjk):
            raise SystemExit(f"{fonts} lacks the DejaVu or Noto CJK fonts")

    def pictures(self, text: Written, photograph: Image.Image) -> Iterator[Drawn]:
        """One on a plain ground, and more on the photograph if such a text is ever set on one."""
        yield Drawn(self._as_jpeg(self._on_paper(text)), "paper")
        for _ in range(2 * (text.spam or text.kind in ON_PHOTOGRAPHS)):
            legible = self._dice.random() > CARELESS_SHARE[text.spam]
            picture = self._on_photograph(text, photograph, legible)
            yield Drawn(self._as_jpeg(picture), "caption" if legible else "overlay")

    def variations(
        self, photograph: Image.Image, texts: Sequence[Written]
    ) -> Iterator[tuple[Image.Image, str]]:
        """The same photograph with and without lettering, so that the look learns the lettering alone."""
        yield (retouched := altered(photograph, self._dice)), "retouched"
        for ground in (retouched, photograph, ImageOps.mirror(photograph)):
            text = self._dice.choice(texts)
            yield self._as_jpeg(self._on_photograph(text, ground, legible=False)), "lettered"

    def _on_paper(self, text: Written) -> Image.Image:
        dice = self._dice
        light, dark = self._colour(200, 255), self._colour(0, 110)
        white, black = (255, 255, 255), (0, 0, 0)
        paper, ink = dice.choice(
            [(white, black), (white, black), (white, dark), (light, dark), (dark, light)]
        )
        picture = Image.new("RGB", (dice.randint(220, 420), dice.randint(160, 360)), paper)
        pen = ImageDraw.Draw(picture)
        for left in range(30, picture.width - 30, 36) if text.kind == "chart" else ():
            top = picture.height - dice.randint(20, picture.height // 2)
            pen.rectangle((left, top, left + 24, picture.height - 10), self._colour(40, 220))
        size = dice.randint(8, 12) if text.kind == "page" else dice.randint(10, 20)
        self._write(picture, text.lines, size, ink, bubbles=text.kind == "chat")
        return picture

    def _on_photograph(self, text: Written, photograph: Image.Image, legible: bool) -> Image.Image:
        dice = self._dice
        if not legible:
            picture = photograph.resize((dice.randint(170, 300), dice.randint(170, 260)))
            ink = tuple(dice.choice((0, 0, 128, 200, 255)) for _ in range(3))
            self._write(picture, text.lines, dice.randint(10, 15), ink)
        else:
            picture = photograph.resize((dice.randint(240, 420), dice.randint(200, 340)))
            ink = dice.choice([(255, 255, 255), (255, 255, 255), (255, 230, 0)])
            self._write(picture, text.lines, dice.randint(14, 26), ink, outline=dice.choice((0, 1, 2)))
        return picture

    def _write(
        self,
        picture: Image.Image,
        lines: Sequence[str],
        size: int,
        ink: Colour,
        *,
        outline: int = 0,
        bubbles: bool = False,
    ) -> None:
        dice, pen = self._dice, ImageDraw.Draw(picture)
        font = ImageFont.truetype(dice.choice(self._cjk if max("".join(lines)) > "⺀" else self._latin), size)
        case = str.upper if dice.random() < 0.2 else str
        letters = int((picture.width - 16) / font.getlength(case("a sample")) * 8)
        rows = [row for line in lines for row in textwrap.wrap(case(line), letters)]
        step, centred = size * (2 if bubbles else dice.uniform(1.25, 1.7)), dice.random() < 0.4
        top = dice.uniform(4, max(4, picture.height - step * len(rows)))
        for number, row in enumerate(rows):
            room = picture.width - font.getlength(row)
            place = (room - 10 if bubbles and number % 2 else room / 2 if centred else 8), top + number * step
            if bubbles:
                left, upper, right, lower = pen.textbbox(place, row, font)
                pen.rounded_rectangle((left - 5, upper - 5, right + 5, lower + 5), 6, self._colour(205, 245))
            pen.text(place, row, "black" if bubbles else ink, font, stroke_width=outline, stroke_fill="black")

    def _colour(self, low: int, high: int) -> Colour:
        return tuple(self._dice.randint(low, high) for _ in range(3))

    def _as_jpeg(self, picture: Image.Image) -> Image.Image:
        picture.save(jpeg := io.BytesIO(), "JPEG", quality=self._dice.randint(55, 90))
        return Image.open(jpeg).convert("RGB")
