"""What the API takes and gives."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from sitesift.db.cards import Card
from sitesift.records import (
    DISCOVERY_BUDGET,
    HIGHEST_PRIORITY,
    LOWEST_PRIORITY,
    MAX_AGE_DAYS,
    MAX_BUDGET,
    MAX_DEPTH,
    Finding,
    Label,
    Outcome,
    State,
)
from sitesift.web.submissions import MAX_LINES
from sitesift.workers.labelling import Fate

MAX_LABELS = 10_000


class Asked(BaseModel):
    """A mistyped field is refused: `dryrun` must not queue."""

    model_config = ConfigDict(extra="forbid")


class ToQueue(Asked):
    urls: Sequence[str] = Field(max_length=MAX_LINES, description="Each is read as a line of a list.")
    list: str = Field("api", min_length=1, max_length=200, description="The name of the list.")
    priority: int = Field(0, ge=LOWEST_PRIORITY, le=HIGHEST_PRIORITY, description="Higher goes first.")
    max_age_days: float = Field(MAX_AGE_DAYS, ge=0, le=36_500, description="Revisit results older than this.")
    profiles: Literal["desktop", "all"] = Field(
        "desktop", description="With all, a phone from a search engine and a crawler visit too."
    )
    discover: int = Field(
        0, ge=0, le=MAX_DEPTH, description="How deep to follow hacked and flagged pages' links."
    )
    discover_budget: int = Field(
        DISCOVERY_BUDGET, ge=1, le=MAX_BUDGET, description="The most sites to add so."
    )
    dry_run: bool = Field(False, description="Give the outcomes, and queue nothing.")


class Line(BaseModel):
    line: int = Field(description="Its place in the request, from 1.")
    input: str
    url: str | None
    reason: str | None


class Queued(Line):
    outcome: Outcome
    site_id: int | None


class ToLabel(Asked):
    url: str
    label: Label | None = Field(description="null takes the label back.")


class Labelled(Line):
    outcome: Fate


class Site(BaseModel):
    site_id: int
    url: str
    final_url: str
    state: State
    label: Label | None
    confidence: float | None
    needs_review: bool
    tampered: bool
    cloaked: bool | None
    scanned_at: datetime
    ip: str | None
    list: str
    title: str
    scores: dict[str, dict[str, float] | None]
    reasons: tuple[str, ...]
    findings: tuple[Finding, ...]
    model: str | None
    label_origin: str | None = Field(description="model, person or import.")
    mirror_group: int | None

    @classmethod
    def of(cls, card: Card) -> Self:
        derived = {
            "scanned_at": card.scanned_at.replace(tzinfo=UTC),
            "label_origin": card.label and (card.origin or "model"),
            "mirror_group": card.mirror_group or None,
        }
        return cls.model_validate(card._asdict() | derived)


class Known(BaseModel):
    site_id: int
    url: str
    queued: bool = Field(description="It waits for a visit or a verdict.")
    result: Site | None = Field(description="null until its first verdict.")


class Sites(BaseModel):
    sites: list[Site]
    next: int | None = Field(description="Pass it as `before` until it is null, even if `sites` is empty.")


class Fault(BaseModel):
    detail: str
