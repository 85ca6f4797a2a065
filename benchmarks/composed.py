"""Composes picture-bearing pages from the corpus, which has no screenshot of a gambling site.

Each is a real page or text with one real picture above it, always of one size and in one place. Scores on
them compare methods with each other. They say little of accuracy on the web.
"""

import io
import pickle
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from itertools import count, cycle
from pathlib import Path

from PIL import Image
from rich.progress import track

from benchmarks.corpus import LABELS, Corpus, Row, load_corpus, render
from benchmarks.inputs import PAGE
from sitesift.models.ocr import Ocr
from sitesift.models.pictures import Screenshot
from sitesift.models.views.ocr import OcrView
from sitesift.records import Box, Capture, Label, Picture, Sample, State
from sitesift.settings import cores, load_settings

# OCR costs by the line, so the screenshot is cut short: the picture, and the top of the page.
HEIGHT, SLOT, MARGIN = 512, Box(400, 16, 480, 272), 16
MAX_PER_FAMILY = 3
# For each bad page of a source and language, so that neither tells the label.
HARMLESS_PER_BAD = 1.4
BAD_WITH_BANNER, HARMLESS_WITH_BANNER = 0.7, 0.15

type Entry = tuple[str, Capture, str, Label]
"""Split, page, family and label."""


@dataclass(frozen=True)
class Composed:
    """Pages that share a picture are one family, as are those of one group of the corpus."""

    train: list[Sample]
    test: list[Sample]


def load_composed(data: Path, cache: Path) -> Composed:
    """Built once, in about half an hour of one core."""
    splits: dict[str, list[Sample]] = {"train": [], "test": []}
    numbers = count()
    for source in (_from_texts, _from_pages):
        stored = cache / f"composed{source.__name__}.pickle"
        if not stored.exists():
            stored.write_bytes(pickle.dumps(list(source(load_corpus(data, cache), cache.resolve()))))
        for split, *fields in pickle.loads(stored.read_bytes()):
            splits[split].append(Sample(next(numbers), *fields))
    return Composed(**splits)


def _from_texts(corpus: Corpus, cache: Path) -> Iterator[Entry]:
    chance, folder = random.Random(0), cache / "texts"
    rows = _write_pages(_choose([row for row in corpus.texts if row["label"] in LABELS], chance), folder)
    return _compose(rows, render(folder, cache / "texts-home"), corpus, chance)


def _from_pages(corpus: Corpus, cache: Path) -> Iterator[Entry]:
    chance = random.Random(1)
    rows = _choose([row for row in corpus.pages if row["url"] in corpus.documents], chance)
    return _compose(rows, render(corpus.folder / "pages", cache), corpus, chance)


def _compose(
    rows: Sequence[Row], captures: Mapping[str, Capture], corpus: Corpus, chance: random.Random
) -> Iterator[Entry]:
    usable = {url for url, capture in captures.items() if capture.state is State.OK and capture.screenshot}
    rows = [row for row in rows if row["url"] in usable]
    settings = load_settings()
    ocr = OcrView(Ocr(settings.device, cores(), settings.ocr_dir))
    pictures = [row for row in corpus.pictures if row.get("set") == "banners"]
    plan = [pair for split in ("train", "test") for pair in _pair(rows, pictures, split, chance)]
    for row, picture in track(plan, "Composing"):
        capture = _read(_paste(captures[row["url"]], picture["path"]), ocr)
        label = picture["label"] if row["label"] == Label.NORMAL else row["label"]
        yield row["split"], capture, picture["group"], Label(label)


def _grouped(rows: Iterable[Row], *columns: str) -> list[list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(row[column] for column in columns)].append(row)
    return list(groups.values())


def _choose(rows: Sequence[Row], chance: random.Random) -> list[Row]:
    shuffled = chance.sample(rows, len(rows))
    capped = (row for family in _grouped(shuffled, "group") for row in family[:MAX_PER_FAMILY])
    chosen = []
    for alike in _grouped(capped, "split", "lang"):
        bad = [row for row in alike if row["label"] != Label.NORMAL]
        harmless = [row for row in alike if row["label"] == Label.NORMAL]
        chosen += bad + harmless[: round(len(bad) * HARMLESS_PER_BAD)]
    return chosen


def _write_pages(texts: Sequence[Row], folder: Path) -> list[Row]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number}.html" for number in range(len(texts))]
    for path, row in zip(paths, texts, strict=True):
        page = PAGE.format(title=escape(row["text"][:50]), picture="", text=escape(row["text"][50:]))
        path.write_text(page, "utf-8")
    return [row | {"url": path.as_uri()} for path, row in zip(paths, texts, strict=True)]


def _pair(
    rows: Sequence[Row], pictures: Sequence[Row], split: str, chance: random.Random
) -> Iterator[tuple[Row, Row]]:
    """Gives each family of pages one family of pictures, from the same split."""
    banners, ads = (
        cycle(_grouped((p for p in pictures if (p["split"], p["label"]) == (split, label)), "group"))
        for label in (Label.GAMBLING, Label.NORMAL)
    )
    families = _grouped((row for row in rows if row["split"] == split), "group")
    for family in chance.sample(families, len(families)):
        if any(row["label"] != Label.NORMAL for row in family):
            share = BAD_WITH_BANNER
        else:
            # A banner would not make an operator of a hacked site, or of news about gambling.
            excused = any("yes" in (row["hard"], row.get("tampered")) for row in family)
            share = 0 if excused else HARMLESS_WITH_BANNER
        yield from zip(family, cycle(next(banners if chance.random() < share else ads)))


def _paste(capture: Capture, path: str) -> Capture:
    page = Screenshot(capture).image
    screen = Image.new("RGB", (page.width, HEIGHT), "white")
    screen.paste(Image.open(path).convert("RGB").resize(SLOT[2:]), SLOT[:2])
    screen.paste(page, (0, SLOT.y + SLOT.height + MARGIN))
    screen.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    document = replace(capture.document, pictures=(Picture(SLOT),), font_samples=())
    return replace(capture, document=document, screenshot=jpeg.getvalue())


def _read(capture: Capture, ocr: OcrView) -> Capture:
    screenshot = Screenshot(capture)
    return replace(
        capture,
        picture_lines=tuple(line for crop in screenshot.pictures() for line in ocr.read(crop)),
        screen_lines=tuple(ocr.read(screenshot.whole(), every_line=True)),
    )
