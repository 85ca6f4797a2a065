"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitesift.logs import configure_logging
from sitesift.models.tasks import IMAGE_TASKS, TASKS
from sitesift.records import PAGE

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from sitesift.settings import Settings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def current_settings(**flags: Any) -> Settings:
    from sitesift.settings import load_settings

    meta = click.get_current_context().meta
    settings = load_settings(meta.get("config"), home=meta.get("home"), **flags)
    configure_logging(structured=settings.log_format == "json")
    return settings


def current_database() -> Engine:
    from sitesift.db.engine import open_database

    engine = open_database(current_settings())
    click.get_current_context().call_on_close(engine.dispose)
    return engine


def visiting_settings(**flags: Any) -> Settings:
    """Refuses a mistyped proxy or resolver before anything is queued or started."""
    settings = current_settings(**flags)
    if settings.proxy or settings.resolver:
        from sitesift.crawler.egress.internet import Internet

        Internet(settings)
    return settings


def source_for(task: str, table: str | None, folder: str | None) -> str | None:
    """The table or folder that `material` names. Only pages can do without."""
    if folder and (table or task not in IMAGE_TASKS):
        raise click.UsageError(f"--folder is for --task {' or '.join(IMAGE_TASKS)}, in the place of --table")
    if task != PAGE and not (table or folder):
        raise click.UsageError(f"--task {task} needs --table{' or --folder' if task in IMAGE_TASKS else ''}")
    return table or folder


def if_interrupted(advice: str) -> None:
    """What to tell the user after Ctrl-C."""
    click.get_current_context().meta["advice"] = advice


def _remember(ctx: click.Context, param: click.Parameter, value: Path | None) -> None:
    if value is not None:
        ctx.meta[str(param.name)] = value


def _location(name: str, metavar: str, description: str) -> Decorator:
    kind = click.Path(path_type=Path)
    return click.option(
        name, type=kind, metavar=metavar, expose_value=False, callback=_remember, help=description
    )


locations = together(
    _location("--home", "FOLDER", "Where the embedded database is kept."),
    _location("--config", "FILE", "Settings file.  [default: sitesift.toml in the home]"),
)
output_format = click.option(
    "--format",
    "style",
    type=click.Choice(["table", "jsonl", "csv"]),
    default="table",
    show_default=True,
    help="How to print the rows.",
)
device = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), help="Where the models run.  [default: auto]"
)
task = click.option(
    "--task",
    type=click.Choice((PAGE, *TASKS)),
    default=PAGE,
    show_default=True,
    help="What the model labels.",
)
material = together(
    task,
    click.option("--table", metavar="FILE", help="Use a CSV or xlsx table of labelled rows, not the crawl."),
    click.option(
        "--folder",
        type=click.Path(exists=True, file_okay=False),
        help="Use pictures in a folder for each label (banner and spam).",
    ),
)
allow_address = click.option(
    "--allow-address", multiple=True, metavar="CIDR", help="Allow a private or loopback range. Repeatable."
)
visiting = together(
    allow_address,
    click.option(
        "--resolver", multiple=True, metavar="ADDRESS", help="Name server: IP[:PORT] or an https URL."
    ),
    click.option("--proxy", metavar="URL", help="Upstream proxy, http:// or socks5://."),
    click.option("--robots/--no-robots", default=None, help="Obey robots.txt.  [default: no]"),
    click.option("--deadline", type=float, metavar="SECONDS", help="Time for one visit.  [default: 30]"),
    click.option(
        "--host-delay", type=float, metavar="SECONDS", help="Between visits to a host.  [default: 0.5]"
    ),
    click.option(
        "--full-ocr/--no-full-ocr", default=None, help="OCR the whole screenshot, not just its pictures."
    ),
    device,
)
