"""A picture's answer as the row that the command and the API give, with the addresses in the picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import regex

from sitesift.crawler.mentions import find_addresses
from sitesift.crawler.urls import Address, host_of, site_of

if TYPE_CHECKING:
    from sitesift.models.images.classifier import ImageAnswer

# A line that OCR doubts is full of stray dots, so it has to say "www." or "://" to be believed.
SURELY_READ = 0.85
_ANNOUNCED = regex.compile(r"www\.|://", regex.IGNORECASE)
_NAME = r"[a-z0-9][a-z0-9-]*+"
_ENDING = r"(?:com|net|org|info|biz|xyz|top|vip|club|site|online|example|co\.[a-z]{2})(?![a-z0-9])"
_MENDS = [
    (regex.compile(pattern, regex.IGNORECASE), mended)
    for pattern, mended in (
        (r"(https?) ?[:;] ?/ ?/ ?", r"\1://"),
        (r"\bwww ?[.,·] ?(?=[a-z0-9])", "www."),
        # After "www." or a scheme the ending is still to come, so a gap at the next dot is OCR's.
        (rf"((?:\bwww\.|://(?!www\.)){_NAME})(?: ?\. ?| ?[,·] ?(?={_ENDING}))(?=[a-z0-9])", r"\1."),
        (rf"(?<=[a-z0-9]) \. ?(?={_ENDING})", "."),
        (r"(?<=[a-z0-9])\. (?=(?:com|xyz)(?![a-z0-9])(?! [a-z]))", "."),
    )
]
# Stock spam quotes shares as "ABCD.PK", which is no site in Pakistan.
_TICKER = regex.compile(r"(?<![\w./-])[A-Z]{3,5}\.(?i:pk|ob)\b(?!/)")


@dataclass(frozen=True, slots=True)
class ImageRow:
    input: str
    label: str | None
    confidence: float | None
    text: str
    urls: Sequence[str]
    domains: Sequence[str]
    qr_codes: Sequence[str]
    error: str | None


def row_of(name: str, answer: ImageAnswer) -> tuple[ImageRow, list[Address]]:
    lines = ((_mended(line.text), line.confidence) for line in answer.lines)
    texts = [text for text, confidence in lines if confidence >= SURELY_READ or _ANNOUNCED.search(text)]
    found = {address.url: address for text in (*texts, *answer.codes) for address in find_addresses(text)}
    domains = dict.fromkeys(site_of(host_of(url)) for url in found)
    text = " ".join(line.text for line in answer.lines)
    row = ImageRow(
        name, answer.label, answer.confidence, text, [*found], [*domains], [*answer.codes], answer.error
    )
    return row, list(found.values())


def _mended(text: str) -> str:
    for pattern, mended in _MENDS:
        text = pattern.sub(mended, text)
    return str(_TICKER.sub("", text))
