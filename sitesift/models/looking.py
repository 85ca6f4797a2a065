"""Runs the image and ocr views over the pictures of pages."""

from collections.abc import Sequence

from sitesift.models.fusion import SeenPicture
from sitesift.models.images.revising import Reviser, revised
from sitesift.models.pictures import Crop, Screenshot, main_picture
from sitesift.models.stored_lines import Readings, share_out
from sitesift.models.views.image import CLEARLY_NOT, CONVINCING, Looks
from sitesift.models.views.ocr import BRIEF, SKIM, USUAL, Effort, OcrView, worth_reading
from sitesift.models.weighing import Weigher, tells
from sitesift.records import Capture, FontSample, OcrLine

# One picture this bad settles the page, so the rest need no OCR.
SETTLED = 0.999


class _Page:
    """The parts of one screenshot, and the lines that are known for them without OCR."""

    def __init__(self, capture: Capture) -> None:
        self.capture, self.screenshot = capture, Screenshot(capture)
        self.crops = self.screenshot.pictures() if capture.screenshot else []
        collage = self.screenshot.collage(self.crops)
        self.shown = [*self.crops, collage] if collage else self.crops
        self.screen: Crop | None = None
        self.to_read: list[Crop] = []
        self.to_skim: list[Crop] = []
        self.known: Readings = {}

    @property
    def parts(self) -> list[Crop]:
        return [*self.shown, self.screen] if self.screen else self.shown


class Looker:
    def __init__(
        self, weigher: Weigher, ocr: OcrView, reviser: Reviser | None, *, full_ocr: bool, hasty: bool
    ) -> None:
        """If `hasty`, most harmless pictures get only a glimpse."""
        self._weigher, self._ocr, self._reviser, self._full_ocr = weigher, ocr, reviser, full_ocr
        self._hasty = hasty

    def look_at_all(self, captures: Sequence[Capture]) -> list[list[SeenPicture]]:
        """Each step is taken for all the pages at once, so that the models get large batches."""
        pages = [_Page(capture) for capture in captures]
        view, shown = self._weigher.image, [page.shown for page in pages]
        looks = view.look_over(shown) if self._hasty else view.look([c for crops in shown for c in crops])
        pictured = [page for page in pages if page.capture.screenshot]
        samples = [
            (page.screenshot, sample)
            for page in pictured
            if page.capture.picture_lines is None and not self._full_ocr
            for sample in page.capture.document.font_samples
        ]
        lying = self._ocr.find_lying(samples)
        for page in pictured:
            self._plan(page, looks, lying.get(page.screenshot))
        seen = self._read_in_turns([page.to_read for page in pages], looks)
        seen |= self._skim([page for page in pages if not _settled(page, seen)], looks)
        rest = {crop: page.known.get(crop, ()) for page in pages for crop in page.parts if crop not in seen}
        screens = [page.screen for page in pages if page.screen and page.screen not in page.known]
        rest |= zip(screens, self._ocr.read_all(screens, every_line=True), strict=True)
        seen |= self._weigh(rest, looks)
        pictures = [[seen[crop] for crop in page.parts] for page in pages]
        return [[one for one in page if one.look is not None or one.text] for page in pictures]

    def _plan(self, page: _Page, looks: Looks, lying: FontSample | None) -> None:
        """Decides what OCR has to read, and shares out what it has read before."""
        capture = page.capture
        queue = [page.crops[i] for i in worth_reading(page.crops, [looks.get(crop) for crop in page.crops])]
        lines: Sequence[OcrLine] | None = None
        if capture.picture_lines is None:
            main = main_picture(page.crops)
            page.to_skim = [c for c in queue if c is not main and _seems_harmless(c, looks.get(c))]
            page.to_read = [crop for crop in queue if crop not in page.to_skim]
        else:
            page.known, lines = share_out(capture.picture_lines, page.crops, queue)
        if self._full_ocr:
            page.screen = page.screenshot.whole()
            lines = lines if capture.screen_lines is None else capture.screen_lines
        elif lying:
            page.screen = page.screenshot.down_to(lying.box.y + lying.box.height)
        elif lines and capture.document.font_samples:
            page.screen = page.screenshot.down_to(max(line.box.y + line.box.height for line in lines))
        if page.screen and lines is not None:
            page.known[page.screen] = lines

    def _read_in_turns(self, queues: list[list[Crop]], looks: Looks) -> dict[Crop, SeenPicture]:
        """One picture from each page at a time, since any picture may settle its page."""
        seen: dict[Crop, SeenPicture] = {}
        while queues := [queue for queue in queues if queue]:
            turn = [queue[0] for queue in queues]
            # The look of a sure advertisement leaves its words little to prove.
            sure = [crop for crop in turn if looks.get(crop, 0) >= CONVINCING]
            rest = [crop for crop in turn if crop not in sure]
            seen |= self._weigh(self._read(BRIEF, sure) | self._read(USUAL, rest), looks)
            queues = [queue[1:] for queue in queues if seen[queue[0]].odds.bad < SETTLED]
        return seen

    def _skim(self, pages: list[_Page], looks: Looks) -> dict[Crop, SeenPicture]:
        queues = [page.to_skim for page in pages]
        crops = [crop for queue in queues for crop in queue]
        seen = self._weigh(self._read(SKIM, crops), looks)
        telling = [[crop for crop in queue if tells(seen[crop].text, seen[crop].words)] for queue in queues]
        return seen | self._read_in_turns(telling, looks)

    def _read(self, effort: Effort, crops: Sequence[Crop]) -> Readings:
        return dict(zip(crops, self._ocr.read_with(effort, crops), strict=True))

    def _weigh(self, readings: Readings, looks: Looks) -> dict[Crop, SeenPicture]:
        seen = self._weigher.weigh(readings, looks)
        large = [picture for picture in seen.values() if picture.look is not None]
        return seen | {picture.crop: picture for picture in revised(large, self._reviser)}


def _settled(page: _Page, seen: dict[Crop, SeenPicture]) -> bool:
    return any(seen[crop].odds.bad >= SETTLED for crop in page.to_read if crop in seen)


def _seems_harmless(crop: Crop, look: float | None) -> bool:
    """The look of plain lettering says nothing of what it spells."""
    return look is not None and look <= CLEARLY_NOT and not crop.is_plain
