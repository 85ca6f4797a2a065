"""sitesift worker"""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import click

from sitesift.cli import options
from sitesift.cli.output import say
from sitesift.crawler.capture.fonts import warn_of_missing_fonts
from sitesift.errors import SitesiftError
from sitesift.records import ROLES

if TYPE_CHECKING:
    from sitesift.settings import Settings


@click.command()
@click.option("--role", "roles", type=click.Choice(ROLES), multiple=True, help="Repeatable.  [default: all]")
@click.option("--check", is_flag=True, help="Start nothing; fail unless this machine has a live worker.")
@options.visiting
def worker(roles: Sequence[str], check: bool, **flags: Any) -> None:
    """Work through the queue until stopped.

    With SITESIFT_DATABASE_URL and SITESIFT_BROKER_URL set, this machine is a node of that cluster.
    """
    settings = options.visiting_settings(**flags)
    if check:
        _check(settings, roles)
    else:
        options.if_interrupted("Unfinished pages stay in the queue.")
        work(settings, tuple(dict.fromkeys(roles)) or ROLES)


def work(settings: Settings, roles: Sequence[str]) -> None:
    from sitesift.db.engine import open_database
    from sitesift.workers.chores import doing_chores
    from sitesift.workers.crawl import CrawlPlan
    from sitesift.workers.crew import Crew, analyse_posts, crawl_posts, learn_post
    from sitesift.workers.duty import in_cluster

    posts = analyse_posts(settings, run=None) if "analyse" in roles else []
    if "crawl" in roles:
        warn_of_missing_fonts()
        posts += crawl_posts(settings, CrawlPlan())
    if "learn" in roles:
        posts.append(learn_post(settings))
    clustered, engine = in_cluster(settings), open_database(settings, waits_for_room=True)
    with ExitStack() as stack:
        if clustered:
            from sitesift.workers.dispatch import dispatching

            stack.enter_context(dispatching(engine, settings))
        crew = stack.enter_context(Crew(engine, posts))
        stack.enter_context(doing_chores(engine, settings))
        say(f"Working as: {', '.join(roles)}. Ctrl-C stops.")
        while True:
            crew.watch()
            time.sleep(0.5)


def _check(settings: Settings, roles: Sequence[str]) -> None:
    from sitesift.db.engine import open_database
    from sitesift.workers.processes import local_roles

    with open_database(settings).connect() as connection:
        live = local_roles(connection)
    if missing := ", ".join(role for role in roles if role not in live):
        raise SitesiftError(f"this machine has no live worker for: {missing}")
    if not live:
        raise SitesiftError("this machine has no live worker")
    say(f"Alive: {', '.join(sorted(live))}")
