"""sitesift sql"""

from itertools import chain, islice

import click

from sitesift.cli import options
from sitesift.cli.output import print_rows, say


@click.command()
@click.argument("query")
@options.output_format
def sql(query: str, style: str) -> None:
    """Run one read-only SQL query.

    The views are labelled_sites, tampered_sites, findings, visits, links, verdict_history, label_changes,
    queue_status, label_history, pseudo_labelled_sites and model_history.
    """
    from sitesift.db.query import run_query

    with run_query(options.current_database(), query) as (columns, rows):
        first = list(islice(rows, 1))
        print_rows(style, columns, chain(first, rows))
    if not first and style == "table":
        say("No rows.")
