"""The command line. Each command imports what it needs when it runs, so that --help answers at once."""

import os
import signal
import sys
from pathlib import Path
from typing import Any

import click

from sitesift.cli.classify import classify
from sitesift.cli.demo import demo
from sitesift.cli.doctor import doctor
from sitesift.cli.queue import queue
from sitesift.cli.scan import scan
from sitesift.cli.sql import sql
from sitesift.cli.status import status
from sitesift.cli.worker import worker
from sitesift.errors import SitesiftError
from sitesift.logs import configure_logging, printable

INTERRUPTED = 130


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SitesiftError as error:
            raise click.ClickException(printable(str(error))) from None
        except KeyboardInterrupt:
            click.echo("Stopped. Nothing is lost: run the same command to go on.", err=True)
            sys.exit(INTERRUPTED)
        except BrokenPipeError:
            # The reader has seen enough, as `head` does. Python would complain again when it flushes.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(128 + signal.SIGPIPE)
        except Exception as error:
            from sqlalchemy.exc import OperationalError

            from sitesift.db.engine import cause_of

            if isinstance(error, OperationalError):
                raise click.ClickException(f"the database failed: {printable(cause_of(error))}") from None
            raise


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    envvar="SITESIFT_CONFIG",
    help="Settings file.  [default: sitesift.toml in the home]",
)
@click.option("--home", type=click.Path(path_type=Path), help="Folder of the embedded database.")
@click.version_option(package_name="sitesift")
def main(config: Path | None, home: Path | None) -> None:
    """Crawl URL lists with a real browser, and label each site gambling, porn, attraction or normal."""
    configure_logging()
    signal.signal(signal.SIGTERM, signal.default_int_handler)


for command in (scan, queue, worker, status, sql, classify, demo, doctor):
    main.add_command(command)
