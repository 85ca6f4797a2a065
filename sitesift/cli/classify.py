"""sitesift classify"""

from collections.abc import Callable, Sequence
from itertools import starmap
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.batches import Line, classified
from sitesift.cli.complaints import complaint
from sitesift.cli.headlines import headline
from sitesift.cli.images import image
from sitesift.cli.output import print_rows
from sitesift.records import Verdict

BATCH = 256
COLUMNS = ("line", "input", "label", "confidence", "state", "needs_review", "reasons")


@click.group()
def classify() -> None:
    """Label things that you already have, with no crawl."""


@classify.command()
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@options.output_format
@options.device
def text(file: str, style: str, **flags: Any) -> None:
    """Label page texts, one on each line of FILE (- for standard input). Blank lines are passed over."""
    settings = options.current_settings(**flags)

    def load() -> Callable[[Sequence[str]], Sequence[Verdict]]:
        from sitesift.workers.texts import text_classifier

        return text_classifier(settings)

    def row(line: Line, v: Verdict) -> Sequence[Any]:
        if style != "table":
            return *line, v.label, v.confidence, v.state, v.needs_review, v.reasons
        confidence = None if v.confidence is None else f"{v.confidence:.2f}"
        return *line, v.label, confidence, v.state, v.needs_review, next(iter(v.reasons), None)

    with classified(file, load, size=BATCH) as answers:
        print_rows(style, COLUMNS, starmap(row, answers), notes=("reasons",))


classify.add_command(complaint)
classify.add_command(headline)
classify.add_command(image)
