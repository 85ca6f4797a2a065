"""Labels picture files: read each, let the starter see it, and let the user's model revise that."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sitesift.models.fusion import MAX_CONFIDENCE, Odds, SeenPicture
from sitesift.models.images.files import Source
from sitesift.models.images.reading import Reading, read_in_batches
from sitesift.models.images.revising import Reviser, revised
from sitesift.models.stored_lines import Readings
from sitesift.records import OcrLine

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

type Starter = Callable[[Readings], Sequence[SeenPicture]]


@dataclass(frozen=True, slots=True)
class ImageAnswer:
    label: str | None = None
    confidence: float | None = None
    lines: Sequence[OcrLine] = ()
    """Of every frame that was read. What an earlier frame said is not repeated."""
    codes: Sequence[str] = ()
    error: str | None = None


@dataclass(frozen=True)
class ImageClassifier:
    labels: Sequence[str]
    """The harmless one, then the bad one."""
    starter: Starter
    reviser: Reviser | None
    pretrained: Pretrained

    def classify(self, items: Sequence[Source]) -> list[ImageAnswer]:
        return list(self.answers(items))

    def answers(self, sources: Iterable[Source]) -> Iterator[ImageAnswer]:
        for reading, worst in self.seen(sources):
            if worst is None:
                yield ImageAnswer(error=reading.error)
            else:
                chance = _chance(worst)
                confidence = round(min(max(chance, 1 - chance), MAX_CONFIDENCE), 4)
                yield ImageAnswer(self.labels[chance >= 0.5], confidence, _lines(reading), reading.codes)

    def seen(self, sources: Iterable[Source]) -> Iterator[tuple[Reading, SeenPicture | None]]:
        """Each file with its most suspicious frame, since the pitch may be in any."""
        for batch in read_in_batches(sources, self.pretrained):
            frames = {crop: lines for reading in batch for crop, lines in reading.frames.items()}
            seen = {one.crop: one for one in revised(self.starter(frames), self.reviser)} if frames else {}
            for reading in batch:
                its = [seen[crop] for crop in reading.frames]
                # The starter may have read a frame again, and better.
                reread = replace(reading, frames={one.crop: one.lines for one in its})
                yield reread, max(its, key=_chance, default=None)


def _chance(picture: SeenPicture) -> float:
    """An adult advertisement is bad, but is no gambling banner."""
    return picture.odds.bad * (1 - picture.odds.porn * picture.is_adult)


def _lines(reading: Reading) -> list[OcrLine]:
    lines: list[OcrLine] = []
    for frame in reading.frames.values():
        earlier = {line.text for line in lines}
        lines += [line for line in frame if line.text not in earlier]
    return lines


def unjudged(readings: Readings) -> list[SeenPicture]:
    """Stands in for the starter under a published network, which goes by the pixels alone."""
    return [SeenPicture(crop, None, lines, None, None, Odds(0.5)) for crop, lines in readings.items()]
