"""sitesift classify complaint"""

from collections.abc import Iterator
from itertools import batched
from typing import Any

import click

from sitesift.cli import options
from sitesift.cli.finds import Find, print_and_queue, queue_options
from sitesift.cli.output import say
from sitesift.cli.reading import prompt_if_typed

BATCH = 2000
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
    from sitesift.textfiles import name_of, open_input
    from sitesift.workers.tasks import classifier_for

    settings = options.current_settings(**flags)
    classifier = classifier_for("complaint", settings)

    def finds(lines: Iterator[tuple[int, str]]) -> Iterator[Find]:
        batch = None
        for batch in batched(lines, BATCH, strict=False):
            for (line, text), said in zip(
                batch, classifier.classify([text for _, text in batch]), strict=True
            ):
                addresses = find_addresses(text)
                confidence, words, urls = said.confidence, said.words, [each.url for each in addresses]
                if style == "table":
                    shown: tuple[Any, ...] = (" ".join(text.split()), said.label, f"{confidence:.2f}")
                    yield (
                        (line, *shown, said.needs_review, said.reason, ", ".join(words), " ".join(urls)),
                        addresses,
                    )
                else:
                    yield (
                        (line, text, said.label, confidence, said.needs_review, said.reason, words, urls),
                        addresses,
                    )
        if batch is None:
            say(f"Nothing to classify: {name_of(file)} is empty")

    prompt_if_typed([file])
    with open_input(file) as stream:
        lines = read_prose(stream, name_of(file), column, say)
        notes = ("reason", "words", "urls")
        print_and_queue(style, COLUMNS, finds(lines), notes, settings, list_name if queue else None)
