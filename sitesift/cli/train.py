"""sitesift train"""

from collections.abc import Sequence
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.models import open_versions, see_refresh_through
from sitesift.cli.output import print_rows, say
from sitesift.models.recipes import RECIPES, recipe_named
from sitesift.records import Decision

COLUMNS = ("version", "recipe", "decision", "reason", "figures")


def _settings_of_recipe(ctx: click.Context, param: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    if faulty := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"{faulty[0]!r} is not NAME=VALUE")
    return dict(pair.split("=", 1) for pair in pairs)


@click.command()
@click.option("--recipe", type=click.Choice(RECIPES), default="default", show_default=True)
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
@options.table
@options.output_format
@options.device
def train(
    recipe: str,
    choices: dict[str, str],
    rounds: int | None,
    pool: int,
    seed: int,
    from_scratch: bool,
    table: str | None,
    style: str,
    **flags: Any,
) -> None:
    """Train a model on your labels, and promote it if it beats the active one on the frozen set."""
    from sitesift.cli.progress import following
    from sitesift.db.trainings import sole_trainer
    from sitesift.workers.training import Plan, Training

    versions, settings = open_versions(**flags)
    options.if_interrupted("The active model is as it was.")
    rounds = recipe_named(recipe).usual_rounds if rounds is None else rounds
    plan = Plan(recipe, rounds, seed, choices, pool, from_scratch, table)
    with sole_trainer(versions.engine), following() as progress:
        version, ruling, _ = Training(versions, settings, plan, progress, say).run()
    columns = COLUMNS[:-1] if style == "table" else COLUMNS
    print_rows(style, columns, [(version, recipe, *ruling)[: len(columns)]], notes=("reason",))
    if ruling.decision is Decision.PROMOTED:
        see_refresh_through(versions, settings)
    else:
        on_table = f" --table {table}" if table else ""
        say(
            f"{versions.active()} stays active. `sitesift evaluate --model {version}{on_table}` "
            "scores the new model, and `sitesift models promote` would make it active."
        )
