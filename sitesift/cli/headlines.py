"""sitesift classify headline"""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.output import print_rows, say
from sitesift.cli.reading import prompt_if_typed

BATCH = 2000
COLUMNS = ("line", "input", "label", "confidence", "read_as")


@click.command()
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@options.output_format
@options.device
def headline(file: str, style: str, **flags: Any) -> None:
    """Label link texts normal, gambling, porn or other (spam), however they are disguised.

    FILE has one on each line (- for standard input). Blank lines are passed over.
    """
    from sitesift.textfiles import name_of, open_input, read_lines
    from sitesift.workers.tasks import classifier_for

    classifier = classifier_for("headline", options.current_settings(**flags))

    def rows(lines: Iterator[tuple[int, str]]) -> Iterator[Sequence[Any]]:
        batch = None
        for batch in batched(lines, BATCH, strict=False):
            for item, said in zip(batch, classifier.classify([text for _, text in batch]), strict=True):
                confidence = f"{said.confidence:.2f}" if style == "table" else round(said.confidence, 4)
                yield *item, said.label, confidence, said.read_as
        if batch is None:
            say(f"Nothing to classify: {name_of(file)} is empty")

    prompt_if_typed([file])
    with open_input(file) as stream:
        numbered = enumerate(read_lines(stream, name_of(file)), 1)
        lines = ((number, line) for number, line in numbered if line.strip())
        print_rows(style, COLUMNS, rows(lines), notes=("read_as",))
