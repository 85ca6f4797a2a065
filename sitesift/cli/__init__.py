"""The command line. Each command imports what it needs when it runs, so that --help answers at once."""

import logging
import os
import signal
import sys
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.allow import allow
from sitesift.cli.classify import classify
from sitesift.cli.db import db
from sitesift.cli.demo import demo
from sitesift.cli.doctor import doctor
from sitesift.cli.evaluate import evaluate
from sitesift.cli.export import export
from sitesift.cli.flower import flower
from sitesift.cli.label import label
from sitesift.cli.models import models
from sitesift.cli.output import abandon_output, say
from sitesift.cli.purge import purge
from sitesift.cli.queue import queue
from sitesift.cli.retry import retry
from sitesift.cli.scan import scan
from sitesift.cli.serve import serve
from sitesift.cli.sql import sql
from sitesift.cli.status import status
from sitesift.cli.train import train
from sitesift.cli.worker import worker
from sitesift.errors import SitesiftError
from sitesift.logs import configure_logging, is_structured, printable
from sitesift.passwords import drop_logins, without_passwords

INTERRUPTED = 130


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        _reopen_closed_streams()
        _hide_arguments()
        try:
            return super().invoke(ctx)
        except SitesiftError as error:
            if is_structured():
                logging.getLogger(__name__).error("%s", error)
                sys.exit(1)
            raise click.ClickException(_shown(str(error))) from None
        except click.exceptions.Exit, click.exceptions.NoArgsIsHelpError:  # Help, which stays as it is.
            raise
        except click.UsageError as error:
            raise click.UsageError(_shown(error.format_message()), error.ctx) from None
        except KeyboardInterrupt:
            say(f"Stopped. {ctx.meta.get('advice', '')}".rstrip())
            sys.exit(INTERRUPTED)
        except BrokenPipeError:  # The reader has seen enough, as `head` does.
            abandon_output()
            sys.exit(128 + signal.SIGPIPE)
        except OSError as error:
            abandon_output()
            raise click.ClickException(_shown(str(error))) from None
        except Exception as error:
            from sqlalchemy.exc import OperationalError

            from sitesift.db.transactions import cause_of

            if isinstance(error, OperationalError):
                raise click.ClickException(f"the database failed: {_shown(cause_of(error))}") from None
            raise


def _shown(message: str) -> str:
    return printable(without_passwords(message))


def _hide_arguments() -> None:
    """Every user of the machine can read a process's arguments."""
    hidden = [without_passwords(drop_logins(argument)) for argument in sys.orig_argv]
    if hidden != sys.orig_argv:
        from setproctitle import setproctitle

        setproctitle(printable(" ".join(hidden)))


def _reopen_closed_streams() -> None:
    """Otherwise the next file to be opened, such as the database, would take the place of one."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode))


def _accept_locations(command: click.Command) -> None:
    """--home and --config may come before or after a command's name."""
    options.locations(command)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _accept_locations(subcommand)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="sitesift")
def main() -> None:
    """Crawl URL lists with a real browser, and label each site gambling, porn, attraction or normal."""
    configure_logging()
    signal.signal(signal.SIGTERM, signal.default_int_handler)


for command in (scan, queue, retry, worker, status, serve, flower, sql, db, classify, demo, doctor):
    main.add_command(command)
for command in (label, train, evaluate, models, export, allow, purge):
    main.add_command(command)
_accept_locations(main)
