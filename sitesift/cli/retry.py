"""sitesift retry"""

from collections.abc import Sequence

import click

from sitesift.cli import options, ordering
from sitesift.cli.output import say
from sitesift.errors import SitesiftError
from sitesift.records import State

FAILURES = [state.value for state in State if state is not State.OK]


@click.command()
@click.argument("urls", nargs=-1, metavar="[URL]...")
@click.option(
    "--state",
    "states",
    type=click.Choice(FAILURES),
    multiple=True,
    metavar="STATE",
    help=f"Repeatable: {', '.join(FAILURES)}.  [default: crashed; for named URLs, any]",
)
@click.option("--list", "list_name", metavar="NAME", help="Only the URLs of this list.")
@ordering.priority
def retry(urls: Sequence[str], states: Sequence[str], list_name: str | None, priority: int) -> None:
    """Queue again the pages that were set aside, or that failed in another way.

    Each keeps its present result until a worker has made a new one.
    """
    from sitesift.db import retry as failures
    from sitesift.db.roster import live_roles
    from sitesift.db.tallies import Stage
    from sitesift.db.transactions import transact

    states = states or (FAILURES if urls else [State.CRASHED])
    wanted = failures.Selection(
        [State(state) for state in states],
        [url for text in urls for url in _as_queued(text)],
        list_name,
        priority,
    )
    engine = options.current_database()
    stages = failures.retry_all(engine, wanted)

    if not stages:
        say("Nothing to retry: no such page has failed, or it is in the queue already.")
    if archived := stages.pop(Stage.REPLAY, 0):
        say(f"Not queued: {archived:,} from archives; scan those files again with --max-age 0.")
    if stages:
        say(f"Queued: {stages[Stage.CAPTURE]:,} to visit, {stages[Stage.ANALYSE]:,} to analyse.")
        if not transact(engine, live_roles):
            say("No worker is running: start `sitesift worker`, or run the scan again.")


def _as_queued(text: str) -> set[str]:
    from sitesift.workers.labelling import wish_for

    wish = wish_for(text, None)
    if not wish.url:
        raise SitesiftError(f"cannot retry {wish.input[:200]!r}: {wish.reason}")
    return wish.spellings
