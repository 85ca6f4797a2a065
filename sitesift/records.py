"""The frozen records that pass between intake, capture, analysis and the database."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

PAGE = "page"
"""The task of the models that judge a crawl. Those of other tasks judge single texts or pictures."""

MAX_AGE_DAYS = 7
"""Unless told otherwise, a live result is revisited once it is older."""
# How many sites one discovery adds unless told otherwise, and its limits.
DISCOVERY_BUDGET, MAX_BUDGET, MAX_DEPTH = 1000, 10**7, 10
# The priorities that a user can give.
LOWEST_PRIORITY, HIGHEST_PRIORITY = -100, 100
ROLES = ("crawl", "analyse", "learn")
SHUT_OUT = "an age or cookie gate stayed shut, so the site may not have been seen"
"""A capture's note that analysis heeds."""


class Label(StrEnum):
    NORMAL = "normal"
    GAMBLING = "gambling"
    PORN = "porn"
    ATTRACTION = "attraction"


FLAGGED = tuple(label for label in Label if label is not Label.NORMAL)


class Subject(StrEnum):
    """What a headline, or the text of a link, advertises. `OTHER` is spam of any other kind."""

    NORMAL = "normal"
    GAMBLING = "gambling"
    PORN = "porn"
    OTHER = "other"


class State(StrEnum):
    """What became of a visit. Only an `OK` page has a label."""

    OK = "ok"
    DNS_ERROR = "dns_error"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    HTTP_ERROR = "http_error"
    REDIRECT_LOOP = "redirect_loop"
    NOT_HTML = "not_html"
    REFUSED = "refused"
    PARKED = "parked"
    BLOCKED = "blocked"
    CHALLENGE = "challenge"
    EMPTY = "empty"
    CRASHED = "crashed"


class Profile(StrEnum):
    """Who a visit appears to come from."""

    DESKTOP = "desktop"
    PHONE = "phone"
    CRAWLER = "crawler"


class Outcome(StrEnum):
    """What became of a line of input."""

    QUEUED = "queued"
    DUPLICATE = "duplicate"
    SKIPPED = "skipped"
    REJECTED = "rejected"


class Origin(StrEnum):
    """Who gave a real label."""

    PERSON = "person"
    IMPORT = "import"


class Decision(StrEnum):
    """What the gate made of a trained model."""

    PROMOTED = "promoted"
    REFUSED = "refused"
    UNDECIDED = "undecided"


@dataclass(frozen=True, slots=True)
class Entry:
    """One URL of a source, or one line that gave none."""

    line: int
    input: str
    outcome: Outcome
    url: str | None = None
    reason: str | None = None
    bare: bool = False
    """Listed without a scheme: try https, then http."""
    archive: str = ""
    """The key of the archive that holds the page; empty for a live URL."""


@dataclass(frozen=True, slots=True)
class Job:
    """A URL that a worker holds. Only the holder of the latest `token` can finish it."""

    id: int
    token: str
    url: str
    bare: bool
    archive: str
    failures: int
    """Visits that ended in a passing failure."""
    crashes: int
    """Times that a worker or its browser died while holding it."""
    profile: Profile = Profile.DESKTOP
    scripts: bool = field(default=True, compare=False)


class Box(NamedTuple):
    """A rectangle of the screenshot, in pixels."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    text: str
    hidden: str | None = None
    """How it is kept from a visitor's sight, if it is."""
    offsite: bool = False
    place: str = ""
    block: str = ""
    """Links that stand together, or are hidden together, share one."""
    folded: bool = False
    """It is hidden in what looks like a menu, a tab, a carousel or text for screen readers."""
    sponsored: bool = False
    """It is marked as paid for or not vouched for, or is in another site's frame."""
    around: str = ""
    """The hidden words next to a hidden link."""
    framed: bool = False
    """It is a frame, which loads its target."""


@dataclass(frozen=True, slots=True)
class Picture:
    """A part of the screenshot that the document's text does not explain."""

    box: Box
    explained: tuple[Box, ...] = ()
    """The text and other pictures that lie on top of a background picture."""


@dataclass(frozen=True, slots=True)
class FontSample:
    """A line set in a web font, whose glyphs may say something other than its characters."""

    box: Box
    text: str


@dataclass(frozen=True, slots=True)
class Document:
    """What the browser knows of a rendered page, its frames and shadow trees included."""

    title: str = ""
    meta: str = ""
    visible_text: str = ""
    hidden_text: str = ""
    """Neither text includes that of off-site links, which speaks of other sites."""
    links: tuple[Link, ...] = ()
    pictures: tuple[Picture, ...] = ()
    font_samples: tuple[FontSample, ...] = ()
    buried: tuple[Link, ...] = ()
    """Hidden frames, and the links that are only in the HTML as it was served."""
    served_title: str = ""
    served_meta: str = ""
    """Each is empty unless a script has changed it since."""


@dataclass(frozen=True, slots=True)
class Hop:
    """One address on the way to the final page. One that gave no answer has no status."""

    url: str
    status: int | None


@dataclass(frozen=True, slots=True)
class OcrLine:
    box: Box
    text: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Capture:
    final_url: str
    state: State
    notes: tuple[str, ...] = ()
    """Why the state is not `ok`, and anything that was cut short or worked around."""
    status: int | None = None
    ip: str | None = None
    chain: tuple[Hop, ...] = ()
    certificate_error: str | None = None
    dead_end: State | None = None
    """The page loaded, then led on to an address that ended in this state."""
    document: Document = Document()
    html: str = ""
    screenshot: bytes = b""
    passing: bool = False
    """The failure is of a kind that often clears, so the visit is worth another try."""
    unproven: bool = False
    """It failed while nothing showed that our own network worked, so it is no sign that the site is dead."""
    picture_lines: tuple[OcrLine, ...] | None = None
    screen_lines: tuple[OcrLine, ...] | None = None
    """What OCR has already read, in the pictures and in the whole screenshot. It is not read again."""

    def cannot_prove(self, label: Label) -> bool:
        """A gate's own words are harmless, whatever is behind it."""
        return label is Label.NORMAL and SHUT_OUT in self.notes


@dataclass(frozen=True, slots=True)
class Finding:
    """Something planted in a page that is otherwise normal."""

    kind: str
    label: Subject
    text: str
    target: str
    hidden: str | None
    place: str = ""
    """Where in the page it is."""
    seen_by: str = ""
    """The profiles that were shown it, if others were not."""


@dataclass(frozen=True, slots=True)
class Verdict:
    state: State
    reasons: tuple[str, ...]
    label: Label | None = None
    confidence: float | None = None
    needs_review: bool = False
    scores: dict[str, dict[str, float] | None] = field(default_factory=dict)
    """Each view's probability of each label; None for a view that abstained."""
    findings: tuple[Finding, ...] = ()
    ocr: tuple[OcrLine, ...] = ()
    screen_lines: tuple[OcrLine, ...] | None = None
    """The OCR of the whole screenshot, if the model needed it."""
    model: str | None = None
    cloaked: bool | None = None
    visits: dict[Profile, Verdict] = field(default_factory=dict)
    """With several profiles, the verdict on each visit alone."""
    profile: Profile = Profile.DESKTOP
    """The visit that shows what the site is."""


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """A page in the state `ok`, to learn from or to be tested on."""

    id: int
    capture: Capture
    family: str
    label: Label | None = None


@dataclass(frozen=True, slots=True)
class PseudoLabel:
    sample: int
    round: int
    label: Label
    votes: dict[str, tuple[Label, float] | None]
    """Each view's label and confidence; None for a view that abstained."""


@dataclass(frozen=True, slots=True)
class Round:
    """Round 0 is the training on real labels alone."""

    number: int
    phase: str
    taken: dict[Label, int]
    scores: dict[str, float]
    """Macro-F1 on the validation split: of each view, and of the model as `fused`."""
