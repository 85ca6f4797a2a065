"""sitesift flower"""

import click

from sitesift.cli import options
from sitesift.cli.output import say
from sitesift.cli.serve import listening
from sitesift.errors import SitesiftError


@click.command()
@listening(5555)
def flower(host: str, port: int) -> None:
    """Serve Flower, a read-only view of a cluster's Celery workers.

    It needs the settings broker_url and console_password.
    """
    from sitesift.web.flower import GuardedFlower
    from sitesift.web.listener import address_of, listen
    from sitesift.workers.broker import celery_app, check_broker

    settings = options.current_settings()
    if settings.broker_url is None:
        raise SitesiftError("Flower watches a cluster's broker: set SITESIFT_BROKER_URL")
    if settings.console_password is None:
        raise SitesiftError("Flower needs a password: set SITESIFT_CONSOLE_PASSWORD")
    celery = celery_app(settings)
    check_broker(celery)
    with listen(host, port, settings.console_password) as listener:
        app = GuardedFlower(celery, settings.console_password)
        say(f"Flower is at {address_of(listener)}, for the user sitesift. Ctrl-C stops.")
        app.run(listener)
