"""sitesift evaluate"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitesift.cli import options
from sitesift.cli.models import open_versions
from sitesift.cli.output import print_rows, say
from sitesift.errors import SitesiftError
from sitesift.records import PAGE

if TYPE_CHECKING:
    from sitesift.models.assessment import Scores


@click.command()
@click.option("--model", "version", metavar="VERSION", help="The model to test.  [default: the active one]")
@options.material
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where to write the HTML report.  [default: reports/VERSION.html in the home]",
)
@options.output_format
@options.device
def evaluate(
    version: str | None,
    task: str,
    table: str | None,
    folder: str | None,
    report: Path | None,
    style: str,
    **flags: Any,
) -> None:
    """Score a model on the real labels that it never learnt from. For pages, also write an HTML report."""
    from sitesift.cli.progress import following
    from sitesift.workers.assessing import assess
    from sitesift.workers.material import Crawl
    from sitesift.workers.table import Table
    from sitesift.workers.task_training import TaskSchool

    if report and not report.parent.is_dir():
        raise SitesiftError(f"cannot write the report: there is no folder {report.parent}")
    versions, settings = open_versions(task, version or "", **flags)
    source = options.source_for(versions.task, table, folder)
    model = versions.load(versions.named(version)) if version else versions.in_use(settings)
    if source and versions.task != PAGE:
        if report:
            raise click.UsageError("--report is for pages only")
        with following() as progress:
            scores = TaskSchool(versions, settings, source, progress, say).assess(model).scores
        _print_scores(scores, style, "examples")
        return
    with following() as progress:
        material = Table(table, settings, progress) if table else Crawl(versions.engine, progress)
        assessment, page = assess(versions.engine, model, material, settings, progress)
    for note in material.notes:
        say(f"{note}.")
    _print_scores(assessment.scores, style, "pages")
    report = report or settings.home / "reports" / f"{assessment.version}.html"
    report.parent.mkdir(parents=True, exist_ok=True)
    report.write_text(page, encoding="utf-8")
    say(f"The report is in {report}")


def _print_scores(scores: Sequence[Scores], style: str, things: str) -> None:
    from sitesift.models.assessment import FIGURES

    ends = ("",) if style == "table" else ("", "_low", "_high")
    rows = []
    for row in scores:
        cells: list[Any] = [*row[:3]]
        for figure in row.figures:
            if figure is None:
                cells += [None] * len(ends)
            else:
                cells += [f"{figure:.3f}"] if style == "table" else [round(share, 6) for share in figure]
        rows.append(cells)
    print_rows(style, ["scope", "name", things, *(name + end for name in FIGURES for end in ends)], rows)
