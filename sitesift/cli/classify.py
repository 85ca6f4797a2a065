"""sitesift classify"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.complaints import complaint
from sitesift.cli.headlines import headline
from sitesift.cli.images import image
from sitesift.cli.output import print_rows, say
from sitesift.cli.reading import prompt_if_typed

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
    from sitesift.textfiles import name_of, open_input, read_lines

    settings = options.current_settings(**flags)

    def rows(lines: Iterator[tuple[int, str]]) -> Iterator[Sequence[Any]]:
        batch = list(islice(lines, BATCH))  # A bad file is refused before the models load.
        if not batch:
            say(f"Nothing to classify: {name_of(file)} is empty")
            return
        from sitesift.workers.texts import text_classifier

        label_all = text_classifier(settings)
        while batch:
            for item, v in zip(batch, label_all([line for _, line in batch]), strict=True):
                if style == "table":
                    confidence = None if v.confidence is None else f"{v.confidence:.2f}"
                    yield *item, v.label, confidence, v.state, v.needs_review, next(iter(v.reasons), None)
                else:
                    yield *item, v.label, v.confidence, v.state, v.needs_review, v.reasons
            batch = list(islice(lines, BATCH))

    prompt_if_typed([file])
    with open_input(file) as stream:
        numbered = enumerate(read_lines(stream, name_of(file)), 1)
        lines = ((number, line) for number, line in numbered if line.strip())
        print_rows(style, COLUMNS, rows(lines), notes=("reasons",))


classify.add_command(complaint)
classify.add_command(headline)
classify.add_command(image)
