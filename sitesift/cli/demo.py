"""sitesift demo"""

import fcntl
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from ipaddress import ip_network
from pathlib import Path
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.output import say
from sitesift.cli.scan import run_scan
from sitesift.errors import SitesiftError

FOLDER = "sitesift-demo"
NEXT_STEPS = (
    'sql "SELECT url, label, scores, reasons FROM labelled_sites" --format jsonl',
    'sql "SELECT * FROM findings"',
    "status",
)


@click.command()
@options.output_format
@options.device
def demo(style: str, **flags: Any) -> None:
    """Scan eight invented sites, served on this machine.

    The results go to a database of their own, which each run empties.
    """
    from sitesift.db.engine import database_url
    from sitesift.db.enqueue import Order
    from sitesift.demo.server import ADDRESS, serve_sites

    users = options.current_settings(**flags)
    settings = users.model_copy(
        update={
            "home": users.home / FOLDER,
            "database_url": None,
            "broker_url": None,
            "allow_address": (ip_network(ADDRESS),),
            "proxy": None,
            "resolver": (),
        }
    )
    with _emptied(settings.home), serve_sites() as urls:
        say(f"Scanning {len(urls)} invented sites. The name of each says what it is.")
        run_scan(urls, settings, Order("demo", max_age=timedelta(0)), style)

    command = [*_program(), "--home", str(settings.home)]
    if users.database_url:  # It would win over --home.
        command = ["env", f"SITESIFT_DATABASE_URL={database_url(settings)}", *command]
    say("")
    say("Try next:")
    for step in NEXT_STEPS:
        say(f"  {shlex.join(command)} {step}")


def _program() -> list[str]:
    """How to start sitesift from the user's shell, where it may not be on the PATH."""
    if Path(sys.argv[0]).name == "__main__.py":
        return [sys.executable, "-m", "sitesift"]
    return ["sitesift" if shutil.which("sitesift") == sys.argv[0] else sys.argv[0]]


@contextmanager
def _emptied(folder: Path) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            lock = os.open(folder.parent, os.O_RDONLY)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if folder.exists():
                shutil.rmtree(folder)
        except BlockingIOError:
            raise SitesiftError(f"another demo is running in {folder}") from None
        except OSError as error:
            raise SitesiftError(f"cannot empty the demo's folder {folder}: {error}") from None
        yield
