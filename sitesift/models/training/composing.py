"""Puts the model-written rows together into kinds of page that the corpus has in one language, or none."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from sitesift.models.training.examples import Example, Origin, written_examples
from sitesift.models.training.fitting import fold_of
from sitesift.records import Document, Label, Link

MIN_NORMAL_ROWS = 6

Shelf = dict[Label, list[Example]]


def with_written(real: Sequence[Example], without: Collection[str] = ()) -> list[Example]:
    """The real examples first. `without` names languages to leave out of the rest."""
    written = [example for example in written_examples() if example.language not in without]
    return [*real, *written, *_compose(written)]


def _compose(written: Sequence[Example]) -> list[Example]:
    """The parts of a page come from one language and one fold, so that no row leaks across folds."""
    shelves: dict[tuple[str, int], Shelf] = defaultdict(lambda: defaultdict(list))
    for example in written:
        if example.document.visible_text:
            shelves[example.language, fold_of(example.group)][example.label].append(example)
    return [
        page
        for key, shelf in shelves.items()
        if len(shelf[Label.NORMAL]) >= MIN_NORMAL_ROWS
        for page in _compose_shelf(shelf, random.Random(repr(key)))
    ]


def _compose_shelf(shelf: Shelf, dice: random.Random) -> Iterator[Example]:
    def lengthened(label: Label) -> Example:
        parts = dice.sample(shelf[label], min(dice.randint(3, 12), len(shelf[label])))
        body = " ".join(f"{part.document.title} {part.document.visible_text}" for part in parts[1:])
        document = Document(parts[0].document.title, visible_text=f"{parts[0].document.visible_text} {body}")
        return replace(parts[0], document=document, origin=Origin.COMPOSED)

    yield from (_untitled(example) for rows in shelf.values() for example in rows if dice.random() < 0.5)
    # Without these, every long text that dwells on the subject would be a bad one.
    yield from (lengthened(Label.NORMAL) for _ in range(4))
    for label in (Label.GAMBLING, Label.PORN, Label.ATTRACTION):
        if shelf[label]:
            yield lengthened(label)
    for label in (Label.GAMBLING, Label.PORN):
        if shelf[label]:
            titles = [example.document.title for example in shelf[label]]
            yield _doorway(lengthened(Label.NORMAL), dice.choice(titles), dice)
            yield _linking(dice.choice(shelf[Label.NORMAL]), titles, dice, farm=True)
            yield _linking(dice.choice(shelf[Label.NORMAL]), titles, dice, farm=False)


def _untitled(example: Example) -> Example:
    """As `classify text` gets it: one line, with nothing to say where the title ends."""
    text = f"{example.document.title} {example.document.visible_text}"
    return replace(example, document=Document(visible_text=text), origin=Origin.COMPOSED)


def _doorway(padding: Example, pitch: str, dice: random.Random) -> Example:
    """A pitch in the title, and dropped here and there into copied text."""
    text = padding.document.visible_text
    for _ in range(dice.randint(1, 4)):
        cut = dice.randrange(len(text))
        text = f"{text[:cut]} {pitch} {text[cut:]}"
    return replace(padding, document=Document(pitch, visible_text=text), label=Label.ATTRACTION)


def _linking(page: Example, pitches: list[str], dice: random.Random, *, farm: bool) -> Example:
    """A farm is mostly spam links. A normal page may carry a few, as advertisements or after a break-in."""
    spam, own = (
        (dice.randint(10, 90), dice.randint(0, 25)) if farm else (dice.randint(1, 6), dice.randint(15, 90))
    )
    links = [
        Link(f"https://s{dice.randrange(spam)}.example/", dice.choice(pitches), offsite=True)
        for _ in range(spam)
    ]
    links += [Link("https://own.example/", "·")] * own
    label = Label.ATTRACTION if farm else Label.NORMAL
    return replace(
        page, document=replace(page.document, links=tuple(links)), label=label, origin=Origin.COMPOSED
    )
