"""sitesift doctor"""

import sys

import click

from sitesift.cli import options
from sitesift.cli.output import print_rows, say

COLUMNS = ("check", "ok", "detail", "fix")


@click.command()
@click.option("--download", is_flag=True, help="Fetch the weights that are missing.")
@options.output_format
def doctor(download: bool, style: str) -> None:
    """Check that everything a scan needs is in place.

    Exits with 1 if a scan could not run. A missing font is only a warning.
    """
    from sitesift.cli.checks import run_checks

    checks = list(run_checks(options.current_settings, download))
    print_rows(style, COLUMNS, [(c.name, c.ok, c.detail, c.fix) for c in checks], notes=("detail", "fix"))
    if broken := [check.name for check in checks if check.needed and not check.ok]:
        say(f"Not ready to scan. To mend: {', '.join(broken)}")
        sys.exit(1)
    lacking = [check.name for check in checks if not check.ok]
    say(f"Ready to scan, but without: {', '.join(lacking)}" if lacking else "Ready to scan.")
