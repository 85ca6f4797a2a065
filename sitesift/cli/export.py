"""sitesift export"""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sitesift.cli import options
from sitesift.cli.output import say
from sitesift.errors import SitesiftError
from sitesift.records import Label

if TYPE_CHECKING:
    from sqlalchemy import Engine


class _ListsFormats(click.Command):
    """The formats take a while to import, so only this command's own help names them."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from sitesift.exports.formats import FORMATS

        reports = {
            "evidence URL": "A zip of the screenshot, HTML, verdict and a report.",
            "notices": "A defanged report for the owner of each hacked site. With -o, a folder of them.",
        }
        with formatter.section("Formats"):
            formatter.write_dl([*((each.name, each.about) for each in FORMATS.values()), *reports.items()])


@click.command(cls=_ListsFormats)
@click.argument("name", metavar="FORMAT")
@click.argument("url", required=False)
@click.option(
    "--label",
    "labels",
    type=click.Choice([each.value for each in Label], case_sensitive=False),
    multiple=True,
    help="Only this label. Repeatable.  [default: all but normal; every result in csv and jsonl]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False, allow_dash=True, path_type=Path),
    default="-",
    help="Replace this file in one step.  [default: standard output]",
)
def export(name: str, url: str | None, labels: Sequence[str], output: Path) -> None:
    """Write a blocklist, the results, the evidence on one URL, or notices for hacked sites."""
    from sitesift.exports.export import Export
    from sitesift.exports.formats import FORMATS
    from sitesift.workers.following import follow_export, follow_up

    if name not in (*FORMATS, "evidence", "notices"):
        raise click.UsageError(f"{name!r} is not one of the formats {', '.join(FORMATS)}, evidence, notices")
    if (name == "evidence") != (url is not None):
        raise click.UsageError(f"{name} takes no URL; name a file with -o" if url else "evidence needs a URL")
    if name == "notices":
        if labels:
            raise click.UsageError("notices takes no --label: every hacked site is normal")
        _write_notices(_open(output), output)
        return
    if str(output) != "-" and output.is_dir():
        raise click.UsageError(f"{output} is a directory: name a file with -o")
    engine = _open(output)
    if url is not None:
        _write_evidence(engine, url, output)
        return
    follow_up(engine)
    run = Export(engine, labels)
    _write(output, (line.encode() for line in FORMATS[name].write(run)))
    for sentence in run.report():
        say(sentence)
    follow_export(run)
    say_what_waits(engine)


def say_what_waits(engine: Engine) -> None:
    from sitesift.workers.following import front_pages_waiting

    if waiting := front_pages_waiting(engine):
        say(f"Front pages of flagged pages in the queue: {waiting:,}. `sitesift worker` visits them.")


def _open(output: Path) -> Engine:
    from sitesift.db.engine import database_url, describe, is_yet_to_be_made, open_database

    settings = options.current_settings()
    has_content = output.is_file() or any(output.glob("*"))
    if is_yet_to_be_made(settings) and has_content:  # A mistyped home must not empty a deployed list.
        raise SitesiftError(
            f"there is no database at {describe(database_url(settings))}, so {output} is kept"
        )
    return open_database(settings)


def _write_evidence(engine: Engine, url: str, output: Path) -> None:
    from sitesift.db.transactions import transact
    from sitesift.exports.evidence import evidence_zip
    from sitesift.workers.labelling import site_named, wish_for

    if str(output) == "-" and sys.stdout.isatty():
        raise click.UsageError("evidence is a zip: name a file with -o")
    wish = wish_for(url, None)
    site_id = transact(engine, partial(site_named, wish=wish))
    if site_id is None:
        raise SitesiftError(f"no evidence on {wish.input[:200]!r}: {wish.reason or 'it was never scanned'}")
    _write(output, [transact(engine, partial(evidence_zip, site_id=site_id))])


def _write_notices(engine: Engine, output: Path) -> None:
    from sitesift.exports.notices import notice_for, write_folder
    from sitesift.exports.victims import each_victim

    victims = list(each_victim(engine))
    if str(output) == "-" or (not output.is_dir() and (output.exists() or output.suffix == ".txt")):
        _write(output, [f"\n{'=' * 80}\n\n".join(map(notice_for, victims)).encode()])
    elif earlier := write_folder(output, victims):
        say(f"Kept, though edited or out of date: {_some_of(earlier)}")
    say(f"Exported: {len(victims):,} notice{'s' * (len(victims) != 1)}")
    if doubtful := [victim.name for victim in victims if all(page.needs_review for page in victim.pages)]:
        say(f"Look before you send, as their verdicts wait for review: {', '.join(doubtful)}")


def _some_of(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _write(output: Path, parts: Iterable[bytes]) -> None:
    from sitesift.exports.files import write_file

    if str(output) == "-":
        sys.stdout.buffer.writelines(parts)
        sys.stdout.flush()
    else:
        write_file(output, parts)
