"""sitesift serve"""

from collections.abc import Sequence
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.output import say
from sitesift.cli.worker import ROLES, work
from sitesift.errors import SitesiftError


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
@click.option("--no-workers", is_flag=True, help="Leave the queue to `sitesift worker`, as a cluster does.")
@options.visiting
def serve(host: str, port: int, allow_host: Sequence[str], no_workers: bool, **flags: Any) -> None:
    """Serve the console, its API and Prometheus metrics. Without a broker, also run the workers.

    Beyond loopback it needs the setting console_password.
    """
    from sitesift.db.engine import open_database
    from sitesift.web.app import create_app, running
    from sitesift.web.listener import address_of, listen
    from sitesift.workers.duty import in_cluster
    from sitesift.workers.mirrors import grouping

    settings = options.visiting_settings(**flags)
    works = not (in_cluster(settings) or no_workers)
    with listen(host, port, settings.console_password) as listener:
        app = create_app(open_database(settings), settings, [host, *allow_host])
        with running(app, listener) as server, grouping(settings):
            say(f"The console is at {address_of(listener)}. Ctrl-C stops.")
            try:
                if works:
                    work(settings, ROLES)
            except SitesiftError as error:  # What is stored can still be browsed, labelled and exported.
                app.state.workers_stopped = str(error)
                say(f"The workers have stopped, and the console goes on: {error}")
            server.join()
