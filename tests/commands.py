"""Runs a command in this process, which saves its imports. The fixture `sitesift` starts a real one."""

from unittest.mock import patch

from click.testing import CliRunner

from sitesift.cli import main


def command(*arguments, **options):
    with patch("logging.basicConfig"), patch("signal.signal"), patch("gc.set_threshold"):  # They would last.
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
