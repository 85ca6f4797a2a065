"""sitesift allow"""

from collections import Counter
from collections.abc import Sequence
from functools import partial

import click

from sitesift.cli import options
from sitesift.cli.output import print_rows, say, summary
from sitesift.cli.reading import prompt_if_typed
from sitesift.errors import SitesiftError

some_names = click.argument("names", nargs=-1, required=True, metavar="NAME...")
noted = click.option("--note", default="", metavar="TEXT", help="Why, or who asked.")


@click.group()
def allow() -> None:
    """Keep names out of every blocklist, whatever their label."""


@allow.command()
@some_names
@noted
def add(names: Sequence[str], note: str) -> None:
    """Allow each NAME, its www. twin and every name below it. A URL stands for its host."""
    from sitesift.db.allowed import add_allowed
    from sitesift.db.transactions import transact
    from sitesift.exports.allowing import name_to_allow

    hosts = list(map(name_to_allow, names))
    engine = options.current_database()
    for host in hosts:
        transact(engine, partial(add_allowed, name=host, note=note))
        say(f"Allowed: {host}, and every name below it")


@allow.command("import")
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@noted
@options.output_format
def import_names(file: str, note: str, style: str) -> None:
    """Allow the hosts in FILE, a list in any form that `queue` reads. Prints the outcome of every line."""
    from sitesift.db.allowed import add_allowed
    from sitesift.db.engine import open_database
    from sitesift.db.transactions import transact
    from sitesift.exports.allowing import names_in

    settings = options.current_settings()
    prompt_if_typed([file])
    rows = [
        (entry.line, entry.input, "allowed" if name else entry.outcome, name, entry.reason)
        for entry, name in names_in(file)
    ]
    names = sorted({name for *_, name, _ in rows if name})
    transact(open_database(settings), lambda c: list(map(partial(add_allowed, c, note=note), names)))
    print_rows(style, ("line", "input", "outcome", "name", "reason"), rows, notes=("reason",))
    say(f"Input: {summary(Counter(row[2] for row in rows)) or 'empty'}")


@allow.command()
@some_names
def remove(names: Sequence[str]) -> None:
    """Take each NAME off the allow list."""
    from sitesift.db.allowed import remove_allowed
    from sitesift.db.transactions import transact
    from sitesift.exports.allowing import name_to_allow

    hosts = list(dict.fromkeys(map(name_to_allow, names)))
    engine = options.current_database()
    missing = transact(engine, lambda c: [host for host in hosts if not remove_allowed(c, host)])
    for host in hosts:
        if host not in missing:
            say(f"Removed: {host}")
    if missing:
        raise SitesiftError(f"not on the allow list: {', '.join(missing)}")


@allow.command("list")
@options.output_format
def list_names(style: str) -> None:
    """Print the allow list."""
    from sitesift.db.allowed import allowed_rows
    from sitesift.db.transactions import transact

    rows = transact(options.current_database(), allowed_rows)
    print_rows(style, ("name", "note", "added_at"), rows, notes=("note",))
    if not rows and style == "table":
        say("The allow list is empty.")
