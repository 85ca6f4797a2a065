"""The options that say how a list is to be queued."""

import re
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from sitesift.cli.options import together
from sitesift.records import (
    DISCOVERY_BUDGET,
    HIGHEST_PRIORITY,
    LOWEST_PRIORITY,
    MAX_AGE_DAYS,
    MAX_BUDGET,
    MAX_DEPTH,
)

if TYPE_CHECKING:
    from sitesift.db.enqueue import Order


class Duration(click.ParamType[timedelta]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> timedelta:
        units = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
        match = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) *([smhdw]|(?:sec|min|hour|day|week)s?)?", value.lower())
        if not match:
            self.fail(f"{value!r} is not a duration such as 90m, 12h or 7d", param, ctx)
        return timedelta(**{units[(match[2] or "d")[0]]: float(match[1])})


priority = click.option(
    "--priority",
    type=click.IntRange(LOWEST_PRIORITY, HIGHEST_PRIORITY),
    default=0,
    show_default=True,
    help="Higher goes first.",
)
sources = together(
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
