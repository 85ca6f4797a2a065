"""The loop of the `classify` commands that read text."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, chain
from typing import BinaryIO

from sitesift.cli.output import say
from sitesift.cli.reading import prompt_if_typed

type Line = tuple[int, str]


@contextmanager
def classified[Said](
    file: str,
    load: Callable[[], Callable[[Sequence[str]], Sequence[Said]]],
    read: Callable[[BinaryIO, str], Iterator[Line]] | None = None,
    size: int = 2000,
) -> Iterator[Iterator[tuple[Line, Said]]]:
    """Each line that is not blank, or each that `read` gives, with its answer.

    A bad file is refused before the model loads.
    """
    from sitesift.textfiles import filled_lines, name_of, open_input

    prompt_if_typed([file])
    with open_input(file) as stream:
        batches = batched((read or filled_lines)(stream, name_of(file)), size, strict=False)
        if first := next(batches, None):
            classify = load()
            yield chain.from_iterable(
                zip(batch, classify([text for _, text in batch]), strict=True)
                for batch in chain([first], batches)
            )
        else:
            say(f"Nothing to classify: {name_of(file)} is empty")
            yield iter(())


def shown(confidence: float, style: str) -> str | float:
    return f"{confidence:.2f}" if style == "table" else round(confidence, 4)
