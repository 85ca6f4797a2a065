"""The API's classifier of pictures."""

from datetime import timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, File, HTTPException, Query, Request, UploadFile
from pydantic import Field

from sitesift.crawler.mentions import entries_for
from sitesift.crawler.sources import Source
from sitesift.db.enqueue import Order
from sitesift.web.shapes import Asked
from sitesift.web.submissions import MAX_AGE_DAYS, submit
from sitesift.workers.images import ImageRow, row_of

MAX_FILES = 100

router = APIRouter()


class Wanted(Asked):
    task: Literal["banner", "spam"] = "banner"
    queue: bool = Field(False, description="Queue the URLs that are found.")
    list: str = Field("images", min_length=1, max_length=200, description="The name of their list.")


@router.post("/classify/image")
def classify_image(
    request: Request, asked: Annotated[Wanted, Query()], files: Annotated[list[UploadFile], File()]
) -> list[ImageRow]:
    """Labels pictures that are uploaded as `files`, and reads their text, URLs and QR codes. None is kept."""
    if len(files) > MAX_FILES:
        raise HTTPException(413, f"The limit is {MAX_FILES} files. `sitesift classify image` has none.")
    answers = request.app.state.classifiers.classify(asked.task, [file.file.read() for file in files])
    finds = [row_of(file.filename or "", answer) for file, answer in zip(files, answers, strict=True)]
    if asked.queue:
        entries = [entry for line, (_, found) in enumerate(finds, 1) for entry in entries_for(line, found)]
        submit(request, [Source(asked.list, entries)], Order(asked.list, timedelta(MAX_AGE_DAYS)))
    return [row for row, _ in finds]
