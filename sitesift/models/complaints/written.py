"""The model-written complaints, and longer or sloppier ones that are composed from them."""

import random
from collections import defaultdict
from pathlib import Path

from sitesift.models.complaints.concepts import FOLDER
from sitesift.models.tasks.base import Example

COMPUTER, OBSCENE = SECTIONS = ("66", "67")
BOTH, NONE, FILLER = "both", "none", "filler"
MAX_FILLERS = 8
SLIPS = 0.15
JOINED = 120


def read_written(path: Path = FOLDER / "texts.tsv") -> list[Example[str]]:
    lines = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    return [Example(text, label, f"written {number}") for number, (label, text) in enumerate(lines)]


def composed() -> list[Example[str]]:
    """Each text as it is, with typos, and inside a rambling account. Some are joined to fit both."""
    chance = random.Random(0)
    written, texts = read_written(), defaultdict(list)
    for one in written:
        texts[one.label].append(one.item)

    def rambling(text: str) -> str:
        sentences = [text, *chance.sample(texts[FILLER], chance.randint(1, MAX_FILLERS))]
        return " ".join(sentences + chance.sample(texts[NONE], chance.randrange(3)))

    for number in range(JOINED):
        joined = " and ".join(chance.choice(texts[section]) for section in SECTIONS)
        written.append(Example(joined, BOTH, f"joined {number}"))
    return [
        Example(text, NONE if one.label == FILLER else one.label, one.group)
        for one in written
        for text in (one.item, with_slips(one.item, chance), rambling(one.item))
    ]


def with_slips(text: str, chance: random.Random) -> str:
    def slipped(word: str) -> str:
        if len(word) < 4 or chance.random() > SLIPS:
            return word
        place = chance.randrange(1, len(word) - 1)
        this, following = word[place], word[place + 1]
        return (
            word[:place]
            + chance.choice([following, following + this, this + this + following])
            + word[place + 2 :]
        )

    return " ".join(map(slipped, text.split()))
