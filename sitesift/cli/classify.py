"""sitesift classify"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.output import print_rows

BATCH = 256
COLUMNS = ("input", "label", "confidence", "state", "needs_review", "reasons")


@click.group()
def classify() -> None:
    """Label things that you already have, with no crawl."""


@classify.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@options.output_format
@options.device
def text(file: str, style: str, **flags: Any) -> None:
    """Label page texts, one on each line of FILE (- for standard input). Blank lines are passed over."""
    from sitesift.settings import cores
    from sitesift.textfiles import name_of, open_input, read_lines

    settings = options.current_settings(**flags)

    def rows(lines: Iterator[str]) -> Iterator[Sequence[Any]]:
        batch = list(islice(lines, BATCH))  # A bad file is refused before the models load.
        from sitesift.models.classifier import TextClassifier

        classifier = TextClassifier(settings, cores())
        while batch:
            for line, v in zip(batch, classifier.classify(batch), strict=True):
                reasons = v.reasons[0] if style == "table" else v.reasons
                yield line, v.label, v.confidence, v.state, v.needs_review, reasons
            batch = list(islice(lines, BATCH))

    with open_input(file) as stream:
        print_rows(style, COLUMNS, rows(line for line in read_lines(stream, name_of(file)) if line.strip()))
