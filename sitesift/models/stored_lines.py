"""Gives the OCR lines of an earlier verdict back to the pictures that they were read in."""

from collections.abc import Sequence

from sitesift.models.pictures import Crop
from sitesift.records import Box, OcrLine

Readings = dict[Crop, Sequence[OcrLine]]


def share_out(
    lines: Sequence[OcrLine], crops: Sequence[Crop], queue: Sequence[Crop]
) -> tuple[Readings, Sequence[OcrLine]]:
    """The lines of each picture, and those left over, which were read in the screen as a whole.

    Pictures overlap, so a line's place is not enough. But a verdict lists the lines picture by picture,
    and each picture's in reading order. `queue` is the order in which pictures are read.
    """
    shares: Readings = {}
    start = end = 0
    for crop in crops:
        while (
            end < len(lines)
            and _shows(crop, lines[end].box)
            and (end == start or _reads_on(lines[end - 1].box, lines[end].box))
        ):
            end += 1
        if share := lines[start:end]:
            shares[crop], start = share, end
    for crop, share in list(shares.items()):
        # Reading may have stopped early: lines that two pictures show, and that came once, are the first's.
        able = (one for one in queue if all(_shows(one, line.box) for line in share))
        reader = next((one for one in able if one is crop or one not in shares), crop)
        shares[reader] = shares.pop(crop)
    return shares, lines[end:]


def _shows(crop: Crop, line: Box) -> bool:
    return _holds(crop.box, line) and not any(_holds(patch, line) for patch in crop.painted_over)


def _holds(outer: Box, inner: Box) -> bool:
    return (
        0 <= inner.x - outer.x <= outer.width - inner.width
        and 0 <= inner.y - outer.y <= outer.height - inner.height
    )


def _reads_on(last: Box, line: Box) -> bool:
    """Whether the line is below the last or to its right, and not the same one read again."""
    across, down = line.x - last.x, line.y - last.y
    margin = min(line.height, last.height) / 2
    return abs(across) + abs(down) >= margin and (down >= 0 or (across >= 0 and -down < last.height / 2))
