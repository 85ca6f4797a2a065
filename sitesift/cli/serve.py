"""sitesift serve"""

from collections.abc import Sequence
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.output import say
from sitesift.cli.worker import work
from sitesift.errors import SitesiftError
from sitesift.records import ROLES


def listening(port: int) -> options.Decorator:
    host_option = click.option(
        "--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Where to listen."
    )
    port_option = click.option(
        "--port", type=click.IntRange(0, 65535), default=port, show_default=True, help="0 takes a free one."
    )
    return lambda command: host_option(port_option(command))


@click.command()
@listening(8000)
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="A host name that it is reached by. Repeatable."
)
@click.option("--workers/--no-workers", default=None, help="Also work on the queue.  [default: with SQLite]")
@options.visiting
def serve(host: str, port: int, allow_host: Sequence[str], workers: bool | None, **flags: Any) -> None:
    """Serve the console, its API and Prometheus metrics. With SQLite, also run the workers.

    Beyond loopback it needs the setting console_password.
    """
    from sitesift.db.engine import database_url, open_database
    from sitesift.web.app import create_app, running
    from sitesift.web.listener import address_of, listen
    from sitesift.workers.mirrors import grouping

    settings = options.visiting_settings(**flags)
    if workers is None:  # A laptop that only watches a cluster must not visit its URLs.
        workers = database_url(settings).get_backend_name() == "sqlite"
    with listen(host, port, settings.console_password) as listener:
        app = create_app(open_database(settings), settings, [host, *allow_host])
        with running(app, listener) as server, grouping(settings):
            say(f"The console is at {address_of(listener)}. Ctrl-C stops.")
            try:
                if workers:
                    work(settings, ROLES)
            except SitesiftError as error:  # What is stored can still be browsed, labelled and exported.
                app.state.workers_stopped = str(error)
                say(f"The workers have stopped, and the console goes on: {error}")
            server.join()
