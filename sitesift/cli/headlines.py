"""sitesift classify headline"""

from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.batches import classified, shown
from sitesift.cli.output import print_rows

COLUMNS = ("line", "input", "label", "confidence", "read_as")


@click.command()
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@options.output_format
@options.device
def headline(file: str, style: str, **flags: Any) -> None:
    """Label link texts normal, gambling, porn or other (spam), however they are disguised.

    FILE has one on each line (- for standard input). Blank lines are passed over.
    """
    from sitesift.workers.tasks import classifier_for

    settings = options.current_settings(**flags)
    with classified(file, lambda: classifier_for("headline", settings).classify) as answers:
        rows = ((*line, said.label, shown(said.confidence, style), said.read_as) for line, said in answers)
        print_rows(style, COLUMNS, rows, notes=("read_as",))
