"""sitesift train"""

import shlex
from collections.abc import Sequence
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.models import open_versions, see_refresh_through
from sitesift.cli.output import print_rows, say
from sitesift.models.recipes import RECIPES, recipe_named
from sitesift.models.tasks import task_named
from sitesift.records import PAGE, Decision

COLUMNS = ("version", "recipe", "decision", "reason", "figures")


def _settings_of_recipe(ctx: click.Context, param: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    if faulty := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{faulty[0]!r} is not NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


@click.command()
@click.option("--recipe", default="default", show_default=True, help=f"For pages: {', '.join(RECIPES)}.")
@click.option(
    "--option",
    "-o",
    "choices",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_settings_of_recipe,
    help="An option of the recipe. Repeatable.",
)
@click.option(
    "--rounds",
    type=click.IntRange(0, 100),
    help="Rounds of pseudo-labelling on the unlabelled pages.  [default: 0; 3 for a recipe that needs them]",
)
@click.option(
    "--pool",
    type=click.IntRange(1, 10_000),
    default=2000,
    show_default=True,
    help="How many unlabelled pages the rounds may draw on.",
)
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, show_default=True)
@click.option("--from-scratch", is_flag=True, help="Build on the pretrained encoders alone, not on a model.")
@options.material
@options.output_format
@options.device
def train(
    recipe: str,
    choices: dict[str, str],
    rounds: int | None,
    pool: int,
    seed: int,
    from_scratch: bool,
    task: str,
    table: str | None,
    folder: str | None,
    style: str,
    **flags: Any,
) -> None:
    """Train a model on your labels, and promote it if it beats the active one on the frozen set."""
    from sitesift.cli.progress import following
    from sitesift.db.trainings import sole_trainer
    from sitesift.workers.task_training import TaskSchool
    from sitesift.workers.training import Plan, Training

    source = options.source_for(task, table, folder)
    if recipe not in (recipes := RECIPES if task == PAGE else task_named(task).recipes):
        raise click.BadParameter(f"{recipe!r} is not one of {', '.join(recipes)}", param_hint="--recipe")
    if task != PAGE and (rounds or from_scratch):
        raise click.UsageError("--rounds and --from-scratch are for pages only")
    versions, settings = open_versions(task, **flags)
    options.if_interrupted("The active model is as it was.")
    if rounds is None:
        rounds = recipe_named(recipe).usual_rounds if task == PAGE else 0
    plan = Plan(recipe, rounds, seed, choices, pool, from_scratch, table)
    with sole_trainer(versions.engine), following() as progress:
        if source and task != PAGE:
            version, ruling, _ = TaskSchool(versions, settings, source, progress, say).train(plan)
        else:
            version, ruling, _ = Training(versions, settings, plan, progress, say).run()
    columns = COLUMNS[:-1] if style == "table" else COLUMNS
    print_rows(style, columns, [(version, recipe, *ruling)[: len(columns)]], notes=("reason",))
    if ruling.decision is Decision.PROMOTED:
        see_refresh_through(versions, settings)
    else:
        on_table = f" {'--folder' if folder else '--table'} {shlex.quote(source)}" if source else ""
        say(
            f"{versions.active()} stays active. `sitesift evaluate --model {version}{on_table}` "
            "scores the new model, and `sitesift models promote` would make it active."
        )
