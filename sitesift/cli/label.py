"""sitesift label"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.output import print_rows, say, summary
from sitesift.cli.reading import prompt_if_typed
from sitesift.errors import SitesiftError
from sitesift.records import Label, Origin

COLUMNS = ("line", "input", "outcome", "url", "label", "reason")
EXPORT_BATCH = 5000

queueing = click.option(
    "--queue/--no-queue", default=True, help="Queue a URL that was never scanned.  [default: yes]"
)


@click.group()
def label() -> None:
    """Give sites their real labels, which override the model's and teach the next one."""


@label.command("set")
@click.argument("url")
@click.argument(
    "name", metavar="LABEL", type=click.Choice([each.value for each in Label], case_sensitive=False)
)
@click.option("--group", metavar="NAME", help="Sites of one group are one family.")
@queueing
def set_label(url: str, name: str, group: str | None, queue: bool) -> None:
    """Label URL as normal, gambling, porn or attraction."""
    _grant_one(url, Label(name), group, queue)


@label.command()
@click.argument("url")
def unset(url: str) -> None:
    """Take back the label of URL, so that the model's holds again."""
    _grant_one(url, None, None, queue=False)


@label.command()
@click.argument("url")
def dismiss(url: str) -> None:
    """Say that URL was not hacked: label it normal, and drop its findings. New ones are still reported."""
    from sitesift.db import dismissing
    from sitesift.db.transactions import transact
    from sitesift.workers.labelling import site_named, wish_for

    engine, wish = options.current_database(), wish_for(url, None)
    site_id = transact(engine, partial(site_named, wish=wish))
    if not (site_id and (count := transact(engine, partial(dismissing.dismiss, site_id=site_id)))):
        cause = "it has no findings" if site_id else wish.reason or "it was never scanned"
        raise SitesiftError(f"nothing to dismiss on {wish.input[:200]!r}: {cause}")
    say(f"{wish.url}: normal; findings dismissed: {count:,}")


def _grant_one(url: str, given: Label | None, group: str | None, queue: bool) -> None:
    from sitesift.workers.labelling import Fate, Labeller, wish_for

    labeller = Labeller(options.current_database(), Origin.PERSON, "command line", queue=queue)
    (wish,) = labeller.grant([wish_for(url, given, group)])
    if wish.outcome is Fate.REJECTED:
        raise SitesiftError(f"cannot label {wish.input[:200]!r}: {wish.reason}")
    say(f"{wish.url}: {given or wish.outcome}" + (f" ({wish.reason})" if wish.reason else ""))


@label.command("import")
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@click.option("--overwrite", is_flag=True, help="Also replace the labels that a person gave.")
@queueing
@options.output_format
def import_labels(file: str, overwrite: bool, queue: bool, style: str) -> None:
    """Read labels from a CSV or xlsx FILE with the columns url, label and, if you like, group.

    jsonl and csv give the outcome of every line; the table shows the lines that were not taken.
    """
    from sitesift.crawler.lists.named import HEADLESS
    from sitesift.db.engine import open_database
    from sitesift.textfiles import name_of
    from sitesift.workers.label_files import read_wishes
    from sitesift.workers.labelling import Fate, Labeller

    settings = options.current_settings()
    options.if_interrupted("What was imported is kept: run the same command to add the rest.")
    prompt_if_typed([file])
    wishes = read_wishes(file)
    done = list(
        Labeller(open_database(settings), Origin.IMPORT, name_of(file), overwrite, queue).grant(wishes)
    )
    shown = [wish for wish in done if style != "table" or wish.outcome in (Fate.CONFLICT, Fate.REJECTED)]
    rows = ([getattr(wish, name) or None for name in COLUMNS] for wish in shown)
    print_rows(style, COLUMNS, rows, notes=("reason",))
    say(f"Labels: {summary(Counter(str(wish.outcome) for wish in done))}")
    if headless := sum(wish.reason == HEADLESS for wish in done):
        say(f"Lines that are skipped as {HEADLESS}: {headless:,}. Each sheet needs its own.")
    if waiting := sum(wish.unscanned for wish in done):
        say(f"{waiting:,} of these sites have no result yet: `sitesift scan` on this file visits them.")


@label.command()
@click.option("--history", is_flag=True, help="Include the labels that were replaced or taken back.")
@click.option(
    "--format", "style", type=click.Choice(["table", "jsonl", "csv"]), default="csv", show_default=True
)
def export(history: bool, style: str) -> None:
    """Print the real labels, in a form that `label import` reads."""
    from sitesift.db.labels import EXPORTED, exported
    from sitesift.db.transactions import transact

    engine = options.current_database()

    def rows() -> Iterator[Sequence[Any]]:
        after = 0
        while batch := transact(engine, partial(exported, after=after, limit=EXPORT_BATCH, history=history)):
            yield from (row[1:] for row in batch)
            after = batch[-1].id

    print_rows(style, EXPORTED, rows())
