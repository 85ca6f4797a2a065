"""Options that several commands share."""

import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sitesift.logs import configure_logging
from sitesift.models.tasks import IMAGE_TASKS, TASKS
from sitesift.records import (
    DISCOVERY_BUDGET,
    HIGHEST_PRIORITY,
    LOWEST_PRIORITY,
    MAX_AGE_DAYS,
    MAX_BUDGET,
    MAX_DEPTH,
    PAGE,
)

if TYPE_CHECKING:
    from sitesift.db.enqueue import Order
    from sitesift.settings import Settings

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


class Duration(click.ParamType[timedelta]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> timedelta:
        units = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
        match = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) *([smhdw]|(?:sec|min|hour|day|week)s?)?", value.lower())
        if not match:
            self.fail(f"{value!r} is not a duration such as 90m, 12h or 7d", param, ctx)
        return timedelta(**{units[(match[2] or "d")[0]]: float(match[1])})


def _together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def take_order(flags: dict[str, Any], *, dry_run: bool = False) -> Order:
    """Takes the options of `sources` out of the flags."""
    from sitesift.db.enqueue import Order

    return Order(
        flags.pop("list_name"),
        flags.pop("max_age"),
        flags.pop("priority"),
        dry_run=dry_run,
        all_profiles=flags.pop("profiles") == "all",
        discover=flags.pop("discover"),
        budget=flags.pop("discover_budget"),
    )


def current_settings(**flags: Any) -> Settings:
    from sitesift.settings import load_settings

    meta = click.get_current_context().meta
    settings = load_settings(meta.get("config"), home=meta.get("home"), **flags)
    configure_logging(structured=settings.log_format == "json")
    return settings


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


locations = _together(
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
material = _together(
    task,
    click.option("--table", metavar="FILE", help="Use a CSV or xlsx table of labelled rows, not the crawl."),
    click.option(
        "--folder",
        type=click.Path(exists=True, file_okay=False),
        help="Use pictures in a folder for each label (banner and spam).",
    ),
)
priority = click.option(
    "--priority",
    type=click.IntRange(LOWEST_PRIORITY, HIGHEST_PRIORITY),
    default=0,
    show_default=True,
    help="Higher goes first.",
)
sources = _together(
    click.argument("sources", nargs=-1, required=True, metavar="SOURCE..."),
    click.option(
        "--list", "list_name", default="", metavar="NAME", help="Name the list.  [default: the file's name]"
    ),
    priority,
    click.option(
        "--max-age",
        type=Duration(),
        default=f"{MAX_AGE_DAYS}d",
        show_default=True,
        help="Revisit live results older than this.",
    ),
    click.option(
        "--profiles",
        type=click.Choice(["desktop", "all"]),
        default="desktop",
        show_default=True,
        help="With all, also visit as a phone from a search engine and as a crawler, to find cloaking.",
    ),
    click.option(
        "--discover",
        type=click.IntRange(0, MAX_DEPTH),
        default=0,
        metavar="DEPTH",
        help="Visit the sites that hacked and flagged pages link to, those of archives too.  [default: no]",
    ),
    click.option(
        "--discover-budget",
        type=click.IntRange(1, MAX_BUDGET),
        default=DISCOVERY_BUDGET,
        show_default=True,
        metavar="N",
        help="The most sites that --discover may add.",
    ),
)
allow_address = click.option(
    "--allow-address", multiple=True, metavar="CIDR", help="Allow a private or loopback range. Repeatable."
)
visiting = _together(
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
