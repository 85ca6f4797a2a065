"""The API's classifier of pictures."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, File, HTTPException, Query, Request, UploadFile
from pydantic import Field

from sitesift.web.finds import queue_finds
from sitesift.web.shapes import Asked, Queued
from sitesift.workers.images import ImageRow, row_of

MAX_FILES = 100

router = APIRouter()


class Wanted(Asked):
    task: Literal["banner", "spam"] = "banner"
    queue: bool = Field(False, description="Queue the URLs that are found.")
    list: str = Field("images", min_length=1, max_length=200, description="The name of their list.")


@dataclass(frozen=True)
class Picture(ImageRow):
    queued: list[Queued]


@router.post("/classify/image")
def classify_image(
    request: Request, asked: Annotated[Wanted, Query()], files: Annotated[list[UploadFile], File()]
) -> list[Picture]:
    """Labels pictures that are uploaded as `files`, and reads their text, URLs and QR codes. None is kept."""
    if len(files) > MAX_FILES:
        raise HTTPException(413, f"The limit is {MAX_FILES} files. `sitesift classify image` has none.")
    answers = request.app.state.classifiers.classify(asked.task, [file.file.read() for file in files])
    finds = [row_of(file.filename or "", answer) for file, answer in zip(files, answers, strict=True)]
    queued = queue_finds(request, [found for _, found in finds], asked.list if asked.queue else None)
    return [Picture(**asdict(row), queued=its) for (row, _), its in zip(finds, queued, strict=True)]
