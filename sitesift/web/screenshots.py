"""Screenshots as the console shows them. The server blurs them, so a browser never has what is hidden."""

from io import BytesIO
from typing import Any

from PIL import Image, ImageFilter

from sitesift.db.overruling import model_said
from sitesift.records import Label, State

ADULT = (Label.PORN, Label.ATTRACTION)
ADULT_SCORE = 0.1
NOTICES = (State.PARKED, State.BLOCKED)
THUMBNAIL = (480, 300)
BLURRED_WIDTH = 24


def may_be_adult(verdict: Any) -> bool:
    """No model here knows nudity, so a page whose words were not judged counts too."""
    said = model_said(verdict)
    views = [scores for scores in verdict.scores.values() if scores]
    return (
        verdict.label in ADULT
        or said["label"] in ADULT
        or any(finding.get("label") in ADULT for finding in said["findings"])
        or any(sum(scores.get(label, 0) for label in ADULT) >= ADULT_SCORE for scores in views)
        or not (verdict.scores.get("ocr") or verdict.state in NOTICES)
    )


def size_of(screenshot: bytes) -> tuple[int, int] | None:
    try:
        return _opened(screenshot).size
    except OSError:
        return None


def rendered(screenshot: bytes, *, small: bool, blurred: bool) -> bytes:
    """A JPEG. Raises OSError if the screenshot is none."""
    image: Image.Image = _opened(screenshot)
    if not (small or blurred):
        return screenshot
    image.draft("RGB", (THUMBNAIL[0], 1))
    if small:
        image = image.resize(THUMBNAIL, box=(0, 0, image.width, min(image.height, image.width * 5 / 8)))
    if blurred:
        coarse = image.resize((BLURRED_WIDTH, BLURRED_WIDTH * image.height // image.width or 1))
        image = coarse.resize(image.size).filter(ImageFilter.GaussianBlur(image.width / BLURRED_WIDTH / 2))
    output = BytesIO()
    image.save(output, "JPEG", quality=80)
    return output.getvalue()


def _opened(screenshot: bytes) -> Image.Image:
    return Image.open(BytesIO(screenshot), formats=["JPEG"])
