"""sitesift status"""

import click

from sitesift.cli import options
from sitesift.cli.output import print_rows, say, summary


@click.command()
@options.output_format
def status(style: str) -> None:
    """Show how far each list has come, and who is working."""
    from dataclasses import astuple, fields
    from datetime import timedelta

    from sitesift.db.engine import open_database
    from sitesift.db.status import ListStatus, WorkerStatus, read_status

    with open_database(options.current_settings()).connect() as connection:
        now = read_status(connection)
    columns = [field.name for field in fields(ListStatus)]
    if style != "table":
        print_rows(style, columns, map(astuple, now.lists))
        return
    if not now.lists:
        say("Nothing has been queued yet.")
    print_rows(style, columns, ((*astuple(row)[:-1], summary(row.results)) for row in now.lists))
    if now.workers:
        click.echo()
        print_rows(style, [field.name for field in fields(WorkerStatus)], map(astuple, now.workers))
    if now.seconds_left and now.workers:
        click.echo(f"\n{now.pages_per_second:.1f} pages/s, {timedelta(seconds=round(now.seconds_left))} left")
    if not now.workers and any(row.to_capture or row.to_analyse for row in now.lists):
        say("No worker is running: run the scan again, or start `sitesift worker` (it cannot read archives).")
