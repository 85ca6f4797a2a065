"""sitesift classify complaint"""

from functools import partial
from itertools import starmap
from typing import TYPE_CHECKING, Any

import click

from sitesift.cli import options
from sitesift.cli.batches import Line, classified, shown
from sitesift.cli.finds import Find, print_and_queue, queue_options
from sitesift.cli.output import say

if TYPE_CHECKING:
    from sitesift.models.complaints.answers import ComplaintAnswer

COLUMNS = ("line", "input", "label", "confidence", "needs_review", "reason", "words", "urls")


@click.command()
@click.argument("file", type=click.Path(readable=False, allow_dash=True))
@click.option(
    "--column", metavar="NAME", help="The column of a table, by title or number.  [default: the evident one]"
)
@queue_options("complaints")
@options.output_format
def complaint(file: str, column: str | None, queue: bool, list_name: str, style: str, **flags: Any) -> None:
    """Sort cybercrime complaints into section 66 or 67 of India's IT Act: a triage hint, not legal advice.

    FILE has a complaint on each line, or is a CSV or xlsx table (- for standard input). Their text is
    neither stored nor logged.
    """
    from sitesift.crawler.lists.prose import read_prose
    from sitesift.crawler.mentions import find_addresses
    from sitesift.workers.tasks import classifier_for

    def find(line: Line, said: ComplaintAnswer) -> Find:
        (number, text), addresses = line, find_addresses(line[1])
        urls = [each.url for each in addresses]
        verdict = said.label, shown(said.confidence, style), said.needs_review, said.reason
        if style == "table":
            return (
                number,
                " ".join(text.split()),
                *verdict,
                ", ".join(said.words),
                " ".join(urls),
            ), addresses
        return (number, text, *verdict, said.words, urls), addresses

    settings, read = options.current_settings(**flags), partial(read_prose, column=column, say=say)
    with classified(file, lambda: classifier_for("complaint", settings).classify, read) as answers:
        notes = ("reason", "words", "urls")
        print_and_queue(style, COLUMNS, starmap(find, answers), notes, settings, list_name if queue else None)
