"""sitesift classify image"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from itertools import islice
from pathlib import Path
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.finds import Find, print_and_queue, queue_options
from sitesift.cli.output import say, summary
from sitesift.errors import SitesiftError
from sitesift.models.tasks import IMAGE_TASKS

COLUMNS = ("input", "label", "confidence", "text", "urls", "domains", "qr_codes", "error")
TABLE_COLUMNS = ("input", "label", "confidence", "urls", "qr_codes", "text")


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False))
@click.option(
    "--task",
    type=click.Choice(IMAGE_TASKS),
    default="banner",
    show_default=True,
    help="banner gives gambling or normal; spam gives spam or ham.",
)
@queue_options("images")
@options.output_format
@options.device
def image(paths: tuple[str, ...], task: str, queue: bool, list_name: str, style: str, **flags: Any) -> None:
    """Label picture files, and those in folders. Gives the text, URLs and QR codes in each."""
    from sitesift.models.images.folders import Listing

    settings = options.current_settings(**flags)
    if not any(path and Path(path).exists(follow_symlinks=False) for path in paths):
        raise SitesiftError(f"there is no file or folder {paths[0]!r}")
    listing = Listing(Path(path) for path in paths if path)
    if listing.passed_over:
        say(f"Passed over, as hidden or not pictures: {listing.passed_over:,}")
    if not listing.paths:
        say("Nothing to classify: no picture was found")
        return
    from sitesift.workers.images import row_of
    from sitesift.workers.tasks import classifier_for

    classifier: Any = classifier_for(task, settings)
    labels: Counter[str] = Counter()

    def finds() -> Iterator[Find]:
        answers = _with_progress(classifier.answers(listing.paths), len(listing.paths), style)
        for answer, path in zip(answers, listing.paths, strict=True):
            row, addresses = row_of(str(path), answer)
            labels[row.label or "unreadable"] += 1
            if style == "table":
                verdict = (row.label, f"{row.confidence:.2f}") if row.label else ("error", None)
                found = " ".join(row.urls), " ".join(row.qr_codes)
                yield (row.input, *verdict, *found, row.error or row.text), addresses
            else:
                yield astuple(row), addresses
            sys.stdout.flush()

    columns = TABLE_COLUMNS if style == "table" else COLUMNS
    print_and_queue(style, columns, finds(), TABLE_COLUMNS[3:], settings, list_name if queue else None)
    say(f"Pictures: {summary(labels)}")


def _with_progress[Item](items: Iterable[Item], total: int, style: str) -> Iterator[Item]:
    """The bar gives way when rows start to come on the same terminal."""
    from sitesift.cli.progress import following
    from sitesift.cli.table import ROWS_MEASURED

    held_back = ROWS_MEASURED - 2 if style == "table" else 0
    rest = iter(items)
    with following("pictures") as progress:
        progress("Classifying", 0, total)
        for done, item in enumerate(islice(rest, held_back if sys.stdout.isatty() else None), 1):
            progress("Classifying", done, total)
            yield item
    yield from rest
