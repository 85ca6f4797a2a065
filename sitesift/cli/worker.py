"""sitesift worker"""

import time
from collections.abc import Sequence
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.fonts import warn_without_cjk_font
from sitesift.cli.output import say

ROLES = ("crawl", "analyse")


@click.command()
@click.option("--role", "roles", type=click.Choice(ROLES), multiple=True, help="Repeatable.  [default: all]")
@options.visiting
def worker(roles: Sequence[str], **flags: Any) -> None:
    """Work through the queue until stopped."""
    from sitesift.db.engine import open_database
    from sitesift.workers.crawl import CrawlPlan
    from sitesift.workers.crew import Crew, analyse_posts, crawl_post

    settings = options.visiting_settings(**flags)
    options.if_interrupted("Unfinished pages stay in the queue.")
    roles = tuple(dict.fromkeys(roles)) or ROLES
    posts = analyse_posts(settings, run=None) if "analyse" in roles else []
    if "crawl" in roles:
        warn_without_cjk_font()
        posts.append(crawl_post(settings, CrawlPlan()))
    with Crew(open_database(settings), posts) as crew:
        say(f"Working as: {', '.join(roles)}. Ctrl-C stops.")
        while True:
            crew.watch()
            time.sleep(0.5)
