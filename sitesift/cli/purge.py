"""sitesift purge"""

from collections.abc import Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from sitesift.cli import options, ordering
from sitesift.cli.output import say
from sitesift.errors import SitesiftError

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from sitesift.db.purging import Scope

MAX_SITES = 100
MAX_AGE = timedelta(days=36_500)


@click.command()
@click.option("--older-than", "age", type=ordering.Duration(), help="Captures older than this, such as 90d.")
@click.option(
    "--site",
    "named",
    multiple=True,
    metavar="NAME|URL",
    help="Every page of a host and its www. twin, or one URL. Titles and quotations go too. Repeatable.",
)
@click.option("--dry-run", is_flag=True, help="Only count the captures.")
@click.option("--shrink", is_flag=True, help="Shrink the files however large. The workers wait meanwhile.")
def purge(age: timedelta | None, named: Sequence[str], dry_run: bool, shrink: bool) -> None:
    """Delete stored screenshots, HTML and text for good. Verdicts, labels and blocklists stay."""
    from sitesift.db import purging
    from sitesift.db.shrinking import free_space

    if age is None and not (named or shrink):
        raise click.UsageError("say what to purge, with --older-than, --site or both")
    if len(named) > MAX_SITES:
        raise click.UsageError(f"at most {MAX_SITES} sites at a time")
    options.if_interrupted("Run the same command to purge the rest.")
    engine = options.current_database()
    done = purging.Purged()
    if age is not None or named:
        done = purging.purge(engine, _scope(engine, age, named), dry_run=dry_run)
        if named and not (done.captures or done.unjudged or age):
            raise SitesiftError("nothing is stored of such a site; a name does not cover those below it")
        size = f"{done.bytes / 10**6:,.1f} MB"
        say(
            f"Captures to purge: {done.captures:,}"
            if dry_run
            else f"Captures purged: {done.captures:,} ({size})"
        )
    if done.unjudged:
        say(f"Kept until they have been analysed: {done.unjudged:,}")
    if done.shared:
        say(f"Screenshots, HTML or texts kept because another site has the very same: {done.shared:,}")
    if not dry_run and (done.captures or shrink) and (why := free_space(engine, rewrite=shrink)):
        say(f"New pages will use the space, but the files have not shrunk: {why}")


def _scope(engine: Engine, age: timedelta | None, named: Sequence[str]) -> Scope:
    from sitesift.crawler.urls import host_of
    from sitesift.db.purging import Scope
    from sitesift.db.transactions import moment, transact
    from sitesift.exports.names import twin_of
    from sitesift.workers.labelling import wish_for

    hosts, urls = set[str](), set[str]()
    for wish in (wish_for(text, None) for text in named):
        if not wish.url:
            raise SitesiftError(f"cannot purge {wish.input[:200]!r}: {wish.reason}")
        if wish.bare and wish.url.split("/", 3)[3] == "":
            hosts |= {host := host_of(wish.url), twin_of(host)}
        else:
            urls |= wish.spellings
    return Scope(None if age is None else transact(engine, moment) - min(age, MAX_AGE), hosts, urls)
