"""sitesift serve"""

from collections.abc import Sequence

import click

from sitesift.cli import options
from sitesift.cli.output import say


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
def serve(host: str, port: int, allow_host: Sequence[str]) -> None:
    """Serve the console and Prometheus metrics.

    Beyond loopback it needs the setting console_password.
    """
    from sitesift.db.engine import open_database
    from sitesift.web.app import create_app, run_app
    from sitesift.web.listener import address_of, listen

    settings = options.current_settings()
    with listen(host, port, settings.console_password) as listener:
        app = create_app(open_database(settings), settings.console_password, [host, *allow_host])
        say(f"The console is at {address_of(listener)}. Ctrl-C stops.")
        run_app(app, listener)
