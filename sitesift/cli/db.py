"""sitesift db"""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sitesift.cli import options
from sitesift.cli.output import say
from sitesift.errors import SitesiftError

if TYPE_CHECKING:
    from sqlalchemy import Engine


@click.group()
def db() -> None:
    """Upgrade the database, move it to PostgreSQL, or let analysts read it."""


@db.command()
def migrate() -> None:
    """Create or upgrade the schema. Every other command does so too, without a word."""
    from sitesift.db import schema
    from sitesift.db.engine import describe
    from sitesift.db.transactions import transact

    schema.logger.setLevel(logging.INFO)
    engine = options.current_database()
    say(f"{describe(engine.url)} is up to date, at schema {transact(engine, schema.revision_of)}.")


@db.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
def copy(file: Path | None) -> None:
    """Copy an embedded database, whole, into the PostgreSQL of SITESIFT_DATABASE_URL.

    FILE is the home's sitesift.db unless given. It is only read, and may be in use.
    """
    from sitesift.db.copying import copy_database
    from sitesift.db.engine import describe
    from sitesift.db.snapshot import snapshot

    file = file or options.current_settings().home / "sitesift.db"
    engine = _postgresql()
    options.if_interrupted("Nothing was copied.")
    with snapshot(file, say) as source:
        rows = copy_database(source, engine, say)
    say(f"Copied {rows:,} rows from {file} to {describe(engine.url)}.")


@db.command()
@click.argument("name")
def add_analyst(name: str) -> None:
    """Make a PostgreSQL login that can read the views and nothing else, and print its URL."""
    from sitesift.db import analysts

    _show_login(analysts.add(_postgresql(), name))


@db.command()
@click.argument("name")
def reset_analyst(name: str) -> None:
    """Give an analyst a new password, end their sessions, and print the new URL."""
    from sitesift.db import analysts

    _show_login(analysts.reset(_postgresql(), name))


@db.command()
@click.argument("name")
def remove_analyst(name: str) -> None:
    """Remove an analyst's login, and end their sessions."""
    from sitesift.db import analysts

    analysts.remove(_postgresql(), name)
    say(f"Removed {name}.")


def _postgresql() -> Engine:
    from sitesift.db.engine import database_url, open_database

    settings = options.current_settings()
    if database_url(settings).get_backend_name() != "postgresql":
        raise SitesiftError(
            "this needs PostgreSQL: set SITESIFT_DATABASE_URL to postgresql://user:password@host/name"
        )
    return open_database(settings)


def _show_login(url: str) -> None:
    say("This URL works in psql and as SITESIFT_DATABASE_URL. Its password cannot be shown again.")
    click.echo(url)
