"""Decodes files, and reads the text and the QR codes in them."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

import zxingcpp

from sitesift.models.images.files import BadImage, Source, frames_of
from sitesift.models.pictures import Crop
from sitesift.records import OcrLine

if TYPE_CHECKING:
    from sitesift.models.pretrained import Pretrained

# A batch ends at this many files for each thread, or at this many pixels.
FILES_PER_THREAD, PIXELS_PER_BATCH = 8, 16_000_000
MAX_DECODING = 4
"""Each may hold several hundred megabytes."""

# The default mode spells a line break as "<LF>".
_qr_codes = partial(
    zxingcpp.read_barcodes,
    formats=zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode),
    text_mode=zxingcpp.TextMode.Plain,
)


@dataclass(frozen=True, eq=False)
class Reading:
    frames: dict[Crop, Sequence[OcrLine]] = field(default_factory=dict)
    codes: tuple[str, ...] = ()
    error: str | None = None


def read_in_batches(sources: Iterable[Source], pretrained: Pretrained) -> Iterator[list[Reading]]:
    """One reading for each source, in order. Memory does not grow with their number."""
    for batch in _batches(_decoded(sources, min(pretrained.threads, MAX_DECODING)), pretrained.threads):
        crops = [crop for reading in batch for crop in reading.frames]
        lines = iter(pretrained.ocr.read_all(crops, every_line=True))
        yield [Reading({crop: next(lines) for crop in one.frames}, one.codes, one.error) for one in batch]


def _batches(readings: Iterable[Reading], threads: int) -> Iterator[list[Reading]]:
    batch, pixels = [], 0
    for reading in readings:
        batch.append(reading)
        pixels += sum(crop.area for crop in reading.frames)
        if len(batch) >= FILES_PER_THREAD * threads or pixels >= PIXELS_PER_BATCH:
            yield batch
            batch, pixels = [], 0
    if batch:
        yield batch


def _decoded(sources: Iterable[Source], threads: int) -> Iterator[Reading]:
    with ThreadPoolExecutor(threads, thread_name_prefix="decode") as pool:
        yield from pool.map(_decode, sources, buffersize=threads)


def _decode(source: Source) -> Reading:
    try:
        frames = frames_of(source)
    except BadImage as error:
        return Reading(error=str(error))
    codes = (code.text for frame in frames for code in _qr_codes(frame.convert("L")))
    return Reading({Crop.of(frame): () for frame in frames}, tuple(dict.fromkeys(codes)))
