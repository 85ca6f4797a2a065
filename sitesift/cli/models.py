"""sitesift models"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitesift.cli import options
from sitesift.cli.output import print_rows, say, summary
from sitesift.records import PAGE

if TYPE_CHECKING:
    from sitesift.settings import Settings
    from sitesift.workers.versions import Versions

LISTED = ("version", "task", "recipe", "added_at", "is_active", "decision", "reason")

waiting = click.option(
    "--wait/--no-wait", default=True, help="Judge the stored pages again now, or leave that to the workers."
)


@click.group()
def models() -> None:
    """Manage the versions of the models. A VERSION may also be `starter` or `active`: that of --task."""


def open_versions(task: str = PAGE, version: str = "", **flags: Any) -> tuple[Versions, Settings]:
    """Those of the task, unless the version is known to be for another."""
    from sitesift.db.engine import open_database
    from sitesift.workers.versions import Versions

    settings = options.current_settings(**flags)
    versions = Versions(open_database(settings), task).holding(version)
    if settings.model and versions.task == PAGE:
        say(f"The setting `model` makes this machine judge with {settings.model}, whichever is active.")
    return versions, settings


@models.command("list")
@options.output_format
def list_models(style: str) -> None:
    """List the models, oldest first."""
    listed = open_versions()[0].history()
    columns = LISTED if style == "table" else list(listed[0])
    print_rows(style, columns, ([row[name] for name in columns] for row in listed), notes=("reason",))


@models.command()
@click.argument("version", default="active")
@options.task
@options.output_format
def show(version: str, task: str, style: str) -> None:
    """Show how a model was trained, and what the gate made of it."""
    facts = open_versions(task, version)[0].describe(version)
    if style != "table":
        print_rows(style, list(facts), [list(facts.values())])
        return
    figures, rounds = facts.pop("figures"), facts.pop("rounds")
    facts["labels"] = summary(facts["labels"] or {})
    print_rows(
        style,
        ("field", "value"),
        ((name, value) for name, value in facts.items() if value not in (None, "", {})),
        notes=("value",),
    )
    if figures:
        click.echo()
        sides = ((facts["version"], figures["new"]), (figures["against"], figures["active"]))
        rows = [
            (
                name,
                f"{on['accuracy']:.3f}",
                f"{on['macro_f1']:.3f} ({on['low']:.3f} to {on['high']:.3f})",
                f"{on['false_alarms']} of {figures['normal']}",
            )
            for name, on in sides
        ]
        print_rows(style, ("on the frozen set", "accuracy", "macro-F1", "false alarms"), rows)
    if rounds:
        click.echo()
        views = list(rounds[0]["scores"])
        steps = [
            (
                r["number"],
                r["phase"],
                *(f"{r['scores'].get(view) or 0:.3f}" for view in views),
                summary(r["taken"]),
            )
            for r in rounds
        ]
        print_rows(style, ("round", "phase", *views, "pseudo-labels"), steps)


@models.command()
@click.argument("version")
@options.task
@waiting
@options.device
def promote(version: str, wait: bool, **flags: Any) -> None:
    """Make VERSION the active model, whatever the gate said."""
    versions, settings = open_versions(version=version, **flags)
    versions.promote(versions.named(version))
    see_refresh_through(versions, settings, wait=wait)


@models.command()
@options.task
@waiting
@options.device
def rollback(wait: bool, **flags: Any) -> None:
    """Undo the latest promotion. Run again, it undoes the one before."""
    versions, settings = open_versions(**flags)
    versions.roll_back()
    see_refresh_through(versions, settings, wait=wait)


@models.command()
@waiting
@options.device
def refresh(wait: bool, **flags: Any) -> None:
    """Have the active model judge the stored pages whose verdict is another model's."""
    versions, settings = open_versions(**flags)
    versions.queue_refresh()
    see_refresh_through(versions, settings, wait=wait)


@models.command()
@click.argument("version")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.task
def export(version: str, file: Path, task: str) -> None:
    """Write a model to FILE, as safetensors."""
    from sitesift.models.modelfile import to_bytes

    versions, _ = open_versions(task, version)
    version = versions.named(version)
    file.write_bytes(to_bytes(versions.load(version)))
    say(f"{version} is in {file}")


@models.command("import")
@click.argument("file", type=click.Path(readable=False, path_type=Path))
@options.device
def import_model(file: Path, **flags: Any) -> None:
    """Try the model in FILE on some trial input, store it, and print its version. It is not promoted."""
    versions, settings = open_versions(**flags)
    version = versions.take_in(file, settings)
    click.echo(version)
    say(f"`sitesift evaluate --model {version}` tests it, and `sitesift models promote` makes it active.")


def see_refresh_through(versions: Versions, settings: Settings, *, wait: bool = True) -> None:
    from sitesift.cli.progress import show_progress
    from sitesift.db.refresh import RUN
    from sitesift.db.runs import jobs_left
    from sitesift.db.transactions import transact
    from sitesift.workers.duty import in_cluster
    from sitesift.workers.scan import analyse_run

    say(f"{versions.active()} is the active model.")
    if versions.task != PAGE:
        return
    options.if_interrupted("The new model is active: `sitesift models refresh` judges the remaining pages.")
    if not (left := sum(transact(versions.engine, partial(jobs_left, run=RUN)).values())):
        return
    if wait and not in_cluster(settings):
        # The setting would hold the analysers to its file, and the verdicts would stay stale.
        show_progress(
            "Refreshing", left, analyse_run(versions.engine, settings.model_copy(update={"model": None}), RUN)
        )
        say(f"Stored verdicts refreshed: {left:,}.")
    else:
        say(f"Stored verdicts queued for the workers to refresh: {left:,}.")
