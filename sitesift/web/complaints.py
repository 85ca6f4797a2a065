"""The API for complaints. They come in a body, never in a URL, and no answer or error is kept."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from sitesift.crawler.mentions import find_addresses
from sitesift.web import shapes
from sitesift.web.finds import queue_finds

MAX_TEXTS, MAX_LENGTH = 2000, 32_767

router = APIRouter()


class Complaints(shapes.Asked):
    texts: Sequence[Annotated[str, Field(max_length=MAX_LENGTH)]] = Field(max_length=MAX_TEXTS)
    queue: bool = Field(False, description="Queue the URLs that are found.")
    list: str = Field("complaints", min_length=1, max_length=200, description="The name of their list.")


class Triaged(BaseModel):
    input: str
    label: str = Field(description="The section: 66 or 67, unless the model was taught others.")
    confidence: float
    needs_review: bool
    reason: str | None = Field(description="Why it needs review.")
    words: tuple[str, ...] = Field(description="Those that decided it, as they were written.")
    urls: list[str]
    queued: list[shapes.Queued] = Field(description="The outcome of each URL, if they were to be queued.")


@router.post("/classify/complaint")
def classify_complaints(request: Request, asked: Complaints) -> list[Triaged]:
    """Sorts complaints by section of India's IT Act: a triage hint. They are not stored or logged."""
    answers = request.app.state.classifiers.classify("complaint", asked.texts)
    found = list(map(find_addresses, asked.texts))
    queued = queue_finds(request, found, asked.list if asked.queue else None)
    return [
        Triaged(
            input=text,
            **asdict(said),
            needs_review=said.needs_review,
            urls=[each.url for each in addresses],
            queued=outcomes,
        )
        for text, said, addresses, outcomes in zip(asked.texts, answers, found, queued, strict=True)
    ]
