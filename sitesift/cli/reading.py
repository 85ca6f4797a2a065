"""What `scan` and `queue` say while they read their sources."""

import gc
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from sitesift.cli.output import say
from sitesift.errors import SitesiftError

if TYPE_CHECKING:
    from sitesift.db.enqueue import Order
    from sitesift.workers.intake import Receipt


def prompt_if_typed(sources: Sequence[str]) -> None:
    if "-" in sources and sys.stdin.isatty():
        say("Reading from the keyboard; Ctrl-D ends the input.")


def say_what_archives_get(order: Order, has_archives: bool) -> None:
    if has_archives and order.all_profiles:
        say("Note: an archive holds one visit, so its pages are not checked for cloaking")
    if has_archives and order.discover:
        say("Note: with --discover, the sites that archived pages link to are visited live")


def accounted(receipts: Iterable[Receipt], *, dry_run: bool = False) -> Iterator[Receipt]:
    """If a source cannot be read, the error says what became of those before it."""
    gc.set_threshold(200_000)  # At the default of 700, collecting takes a third of a long list's time.
    kept = 0
    try:
        for receipt in receipts:
            kept += receipt.site_id is not None
            yield receipt
    except SitesiftError as error:
        if dry_run or not kept:
            raise
        raise SitesiftError(
            f"{error}. What was read before it is kept ({kept:,} URL{'s' * (kept > 1)}): "
            "run the command again with that source mended or left out"
        ) from None
